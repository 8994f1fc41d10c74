/* One page that needs no network: the files of page/, and the capture's data. */
#include "engine/base/scope.h"
#include "engine/output/html/data.h"

#define TEXT(name, files) __asm__(".pushsection .rodata\n" #name ":\n" files ".byte 0\n.popsection")
#define FILE_OF(name) ".incbin \"" PAGE_FOLDER "/" name "\"\n"

__attribute__((visibility("hidden"))) extern const char page_style[], page_body[], page_script[];
TEXT(page_style, FILE_OF("page.css"));
TEXT(page_body, FILE_OF("body.html"));
TEXT(page_script,
     FILE_OF("elements.js") FILE_OF("units.js") FILE_OF("capture.js") FILE_OF("fold.js")
         FILE_OF("layout.js") FILE_OF("viewport.js") FILE_OF("picture.js") FILE_OF("explorer.js")
             FILE_OF("details.js") FILE_OF("timeline.js") FILE_OF("memory.js") FILE_OF("tables.js")
                 FILE_OF("calls.js") FILE_OF("plot.js") FILE_OF("overview.js") FILE_OF("diff.js")
                     FILE_OF("main.js"));

int html_write(FILE *out, const struct dump_job *job)
{
    AUTO_FREE char *data = NULL;
    size_t size;
    FILE *stream = heap_stream(&data, &size);
    html_write_data(stream, job);
    fclose(stream);
    fprintf(out,
            "<!DOCTYPE html>\n<html lang=\"en\">\n<head>\n<meta charset=\"utf-8\">\n"
            "<meta name=\"viewport\" content=\"width=device-width\">\n<title>graphtap</title>\n"
            "<link rel=\"icon\" href=\"data:,\">\n<style>\n%s</style>\n</head>\n<body>\n%s"
            "<script id=\"data\" type=\"application/json\">",
            page_style, page_body);
    /* Only a name can hold these, and it must not end the element. */
    for (const char *at = data; *at; at++) {
        if (*at == '<' || *at == '>' || *at == '&')
            fprintf(out, "\\u%04x", *at);
        else
            putc_unlocked(*at, out);
    }
    fprintf(out, "</script>\n<script>\n\"use strict\";\n%s</script>\n</body>\n</html>\n",
            page_script);
    return 0;
}
