// An application written for TensorFlow Lite Micro. It knows nothing of kernlet.
//
// It runs the model in each of TFLM's ways on the samples of standard input, and writes the outputs.
#include <stdio.h>

#include "tensorflow/lite/micro/kernels/conv.h"
#include "tensorflow/lite/micro/micro_interpreter.h"
#include "tensorflow/lite/micro/micro_log.h"
#include "tensorflow/lite/micro/micro_mutable_op_resolver.h"
#include "tensorflow/lite/micro/micro_profiler.h"
#include "tensorflow/lite/micro/micro_resource_variable.h"
#include "tensorflow/lite/micro/micro_time.h"
#include "tensorflow/lite/micro/system_setup.h"
#include "tensorflow/lite/micro/tflite_bridge/micro_error_reporter.h"
#include "tensorflow/lite/schema/schema_generated.h"

#include "arrays.h"

#define EXPECT(condition)                                                                                              \
    if (!(condition)) fprintf(stderr, "line %d: %s\n", __LINE__, #condition), exit(1)

// Its own port replaces the default.
namespace tflite {
uint32_t GetCurrentTimeTicks() {
    static uint32_t now;
    return now += 7;
}
} // namespace tflite

namespace {

tflite::MicroMutableOpResolver<3> resolver;
alignas(16) uint8_t arena[8192];

void Step(tflite::MicroInterpreter &interpreter) {
    TfLiteTensor *input = interpreter.input(0), *output = interpreter.output(0);
    EXPECT(fread(tflite::GetTensorData<uint8_t>(input), input->bytes, 1, stdin) == 1);
    EXPECT(interpreter.Invoke() == kTfLiteOk);
    fwrite(output->data.raw, output->bytes, 1, stdout);
}

void DescribeTensors(tflite::MicroInterpreter &interpreter) {
    const TfLiteTensor *input = interpreter.input(0), *output = interpreter.output(0);
    EXPECT(interpreter.inputs_size() == 1 && interpreter.outputs_size() == 1 && !interpreter.input(1));
    EXPECT(interpreter.typed_input_tensor<int8_t>(0) == input->data.int8 && !interpreter.typed_input_tensor<float>(0));
    const auto *affine = static_cast<const TfLiteAffineQuantization *>(output->quantization.params);
    EXPECT(output->quantization.type == kTfLiteAffineQuantization && affine->scale->data[0] == output->params.scale);
    MicroPrintf("%s, rank %d, %dx%d; 1/%d, %d", TfLiteTypeGetName(input->type), input->dims->size, input->dims->data[1],
                input->dims->data[2], static_cast<int>(1 / output->params.scale), affine->zero_point->data[0]);
}

// Returns the bytes that the model needs.
size_t RunInAnyArena() {
    const tflite::Model *model = tflite::GetModel(g_digits);
    EXPECT(model->version() == TFLITE_SCHEMA_VERSION);
    tflite::MicroProfiler profiler;
    tflite::MicroInterpreter interpreter(model, resolver, arena + 1, sizeof arena - 1, nullptr, &profiler);
    EXPECT(interpreter.AllocateTensors() == kTfLiteOk);
    EXPECT(interpreter.input(0)->data.uint8 > arena && interpreter.input(0)->data.uint8 < arena + sizeof arena);
    DescribeTensors(interpreter);
    Step(interpreter);
    profiler.LogTicksPerTagCsv();
    return interpreter.arena_used_bytes();
}

void RunInTheLeastArena(size_t bytes) {
    uint8_t *memory = new uint8_t[bytes];
    tflite::MicroErrorReporter reporter;
    tflite::MicroInterpreter short_of_room(tflite::GetModel(g_digits), resolver, memory, bytes - 1, &reporter);
    EXPECT(short_of_room.AllocateTensors() == kTfLiteError);
    tflite::MicroInterpreter interpreter(tflite::GetModel(g_digits_stub), resolver, memory, bytes, nullptr, nullptr, false);
    EXPECT(interpreter.AllocateTensors() == kTfLiteOk);
    Step(interpreter);
}

void RefuseOtherModels() {
    for (const unsigned char *array : {g_digits_retrained, g_small, static_cast<const unsigned char *>(nullptr)}) {
        tflite::MicroInterpreter interpreter(tflite::GetModel(array), resolver, arena, sizeof arena);
        EXPECT(interpreter.AllocateTensors() == kTfLiteError && interpreter.Invoke() == kTfLiteError);
    }
}

void RunThreeModelsInOneArena() {
    tflite::MicroAllocator *allocator = tflite::MicroAllocator::Create(arena, sizeof arena);
    tflite::MicroResourceVariables *variables = tflite::MicroResourceVariables::Create(allocator, 20);
    tflite::MicroInterpreter whole(tflite::GetModel(g_whole), resolver, allocator, variables);
    tflite::MicroInterpreter split(tflite::GetModel(g_split), resolver, allocator);
    tflite::MicroInterpreter digits(tflite::GetModel(g_digits), resolver, allocator);
    for (auto *each : {&whole, &split, &digits}) EXPECT(each->AllocateTensors() == kTfLiteOk);
    for (int turn = 0; turn < 3; turn++) {
        if (turn == 2) EXPECT(variables->ResetAll() == kTfLiteOk && split.Reset() == kTfLiteOk);
        for (auto *each : {&whole, &split, &digits}) Step(*each);
    }
}

} // namespace

int main() {
    tflite::InitializeTarget();
    TF_LITE_ENSURE_STATUS(resolver.AddConv2D(tflite::Register_CONV_2D_INT8()));
    TF_LITE_ENSURE_STATUS(resolver.AddFullyConnected());
    TF_LITE_ENSURE_STATUS(resolver.AddSoftmax());
    const size_t bytes = RunInAnyArena();
    TF_LITE_REPORT_ERROR(tflite::GetMicroErrorReporter(), "%d bytes", static_cast<int>(bytes));
    RunInTheLeastArena(bytes);
    RefuseOtherModels();
    RunThreeModelsInOneArena();
    return 0;
}
