/* Runs a model of onnx_models.py through ONNX Runtime's C API: by Run, RunWithBinding and RunAsync,
 * for as many rounds as it is told. It prints the sum of the results. */
#include <onnxruntime_c_api.h>
#include <semaphore.h>
#include <stdio.h>

enum { ROWS = 4, WIDTH = 64, ELEMENTS = ROWS * WIDTH };

static const OrtApi *api;
static double sum;

static void check(OrtStatus *status)
{
    if (!status)
        return;
    fprintf(stderr, "%s\n", api->GetErrorMessage(status));
    exit(1);
}

static void take_result(OrtValue *result)
{
    float *values;
    check(api->GetTensorMutableData(result, (void **)&values));
    for (int i = 0; i < ELEMENTS; i++)
        sum += (double)values[i] * i;
}

static void on_result(void *done, OrtValue **results, size_t count, OrtStatus *status)
{
    check(status);
    take_result(results[count - 1]);
    sem_post(done);
}

static void run_round(OrtSession *session, const OrtValue *input)
{
    static const char *const inputs[] = {"x"}, *const outputs[] = {"y"};
    OrtValue *result = NULL;
    check(api->Run(session, NULL, inputs, &input, 1, outputs, 1, &result));
    take_result(result);

    OrtIoBinding *binding;
    check(api->CreateIoBinding(session, &binding));
    check(api->BindInput(binding, "x", input));
    check(api->BindOutput(binding, "y", result));
    check(api->RunWithBinding(session, NULL, binding));
    take_result(result);
    api->ReleaseIoBinding(binding);

    sem_t done;
    sem_init(&done, 0, 0);
    check(api->RunAsync(session, NULL, inputs, &input, 1, outputs, 1, &result, on_result, &done));
    sem_wait(&done);
    api->ReleaseValue(result);
}

int main(int argc, char **argv)
{
    OrtEnv *environment;
    OrtSessionOptions *options;
    OrtSession *session;
    OrtMemoryInfo *memory;
    OrtValue *input;
    float values[ELEMENTS];
    if (argc != 3)
        return 2;
    for (int i = 0; i < ELEMENTS; i++)
        values[i] = (float)(i % 7) / 7;
    api = OrtGetApiBase()->GetApi(ORT_API_VERSION);
    check(api->CreateEnv(ORT_LOGGING_LEVEL_ERROR, "host", &environment));
    check(api->DisableTelemetryEvents(environment));
    check(api->CreateSessionOptions(&options));
    check(api->SetIntraOpNumThreads(options, 2));
    check(api->CreateSession(environment, argv[1], options, &session));
    check(api->CreateCpuMemoryInfo(OrtArenaAllocator, OrtMemTypeDefault, &memory));
    check(api->CreateTensorWithDataAsOrtValue(memory, values, sizeof values,
                                              (int64_t[]){ROWS, WIDTH}, 2,
                                              ONNX_TENSOR_ELEMENT_DATA_TYPE_FLOAT, &input));
    for (long round = strtol(argv[2], NULL, 10); round > 0; round--)
        run_round(session, input);
    api->ReleaseValue(input);
    api->ReleaseMemoryInfo(memory);
    api->ReleaseSession(session);
    api->ReleaseSessionOptions(options);
    api->ReleaseEnv(environment);
    printf("%a\n", sum);
    return 0;
}
