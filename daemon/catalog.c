#include "daemon/catalog.h"

#include "engine/base/log.h"
#include "engine/base/scope.h"

#include <dirent.h>
#include <fnmatch.h>
#include <pwd.h>
#include <string.h>
#include <systemd/sd-login.h>

int catalog_add_profile(struct catalog *catalog, const char *name_or_path)
{
    struct profile *profile;
    int result = profile_load(name_or_path, stderr, &profile);
    if (result < 0)
        return result;
    char *name = heap_text(basename(name_or_path)), *suffix = strrchr(name, '.');
    if (suffix && suffix != name)
        *suffix = '\0';
    LIST_APPEND(*catalog, (struct catalog_entry){name, profile, profile_print(profile)});
    return 0;
}

static int is_yaml(const struct dirent *entry)
{
    return fnmatch("*.yaml", entry->d_name, FNM_PERIOD) == 0 ||
           fnmatch("*.yml", entry->d_name, FNM_PERIOD) == 0;
}

int catalog_add(struct catalog *catalog, const char *name_or_path)
{
    AUTO_FREE struct dirent **entries = NULL;
    int count =
        profile_builtin(name_or_path) ? -1 : scandir(name_or_path, &entries, is_yaml, alphasort);
    if (count < 0)
        return catalog_add_profile(catalog, name_or_path);
    int result = 0;
    for (int i = 0; i < count; i++) {
        AUTO_FREE char *path = heap_format("%s/%s", name_or_path, entries[i]->d_name);
        int added = catalog_add_profile(catalog, path);
        result = result < 0 ? result : added;
        free(entries[i]);
    }
    return result;
}

void catalog_complete(struct catalog *catalog)
{
    catalog_add_profile(catalog, "default"); /* it matches all, so those after it go only by name */
    for (const struct builtin_profile *builtin = builtin_profiles; builtin->name; builtin++)
        if (strcmp(builtin->name, "default") != 0)
            catalog_add_profile(catalog, builtin->name);
}

void catalog_fini(struct catalog *catalog)
{
    EACH_ITEM (entry, *catalog) {
        free(entry->name);
        free(entry->text);
        profile_free(entry->profile);
    }
    free(catalog->items);
}

/* The name is looked up only if the number does not do. */
static bool is_user(const struct pattern_list *patterns, uid_t uid)
{
    AUTO_FREE char *number = heap_format("%u", uid);
    if (patterns_match(patterns, number))
        return true;
    const struct passwd *user = getpwuid(uid);
    return user && patterns_match(patterns, user->pw_name);
}

const struct catalog_entry *catalog_choose(const struct catalog *catalog, const char *name,
                                           const char *program, const struct ucred *peer)
{
    EACH_ITEM (entry, *catalog)
        if (strcmp(entry->name, name) == 0)
            return entry;
    if (*name)
        log_line("%s asks for the profile \"%s\", which is not loaded; choosing one by `match`",
                 program, name);
    AUTO_FREE char *unit = NULL;
    if (sd_pid_get_user_unit(peer->pid, &unit) < 0)
        sd_pid_get_unit(peer->pid, &unit);
    EACH_ITEM (entry, *catalog) {
        const struct profile_match *match = &entry->profile->match;
        if (patterns_match(&match->program, program) &&
            patterns_match(&match->unit, unit ? unit : "") && is_user(&match->user, peer->uid))
            return entry;
    }
    return NULL;
}
