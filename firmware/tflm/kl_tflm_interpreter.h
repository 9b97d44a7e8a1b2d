/* TFLM's interface: GetModel and the interpreter. */
#ifndef KL_TFLM_INTERPRETER_H
#define KL_TFLM_INTERPRETER_H

#include "kl_tflm_allocator.h"
#include "kl_tflm_model.h"
#include "kl_tflm_models.h" /* the export writes it, to list the models of its folder */
#include "kl_tflm_reporting.h"
#include "kl_tflm_resolver.h"
#include "kl_tflm_tensor.h"

namespace tflite {

/* The application's array, which is never parsed. */
struct Model {
    uint32_t version() const {
        return TFLITE_SCHEMA_VERSION;
    }
};

inline const Model *GetModel(const void *array) {
    return static_cast<const Model *>(array);
}

class MicroInterpreter {
  public:
    /* The last argument asks TFLM to preserve the intermediate tensors, which cannot be reached here in any case. */
    MicroInterpreter(const Model *model, const MicroOpResolver &, uint8_t *arena, size_t arena_bytes,
                     MicroResourceVariables *variables = nullptr, MicroProfilerInterface *profiler = nullptr,
                     bool = false)
        : exported_(Find(model)), own_allocator_(arena, arena_bytes), variables_(variables), profiler_(profiler) {
    }

    MicroInterpreter(const Model *model, const MicroOpResolver &resolver, MicroAllocator *allocator,
                     MicroResourceVariables *variables = nullptr, MicroProfilerInterface *profiler = nullptr)
        : MicroInterpreter(model, resolver, nullptr, 0, variables, profiler) {
        shared_allocator_ = allocator;
    }

    /* Older applications pass an error reporter first. These are templates so that a nullptr is not ambiguous. */
    template <typename Reporter>
    MicroInterpreter(const Model *model, const MicroOpResolver &resolver, uint8_t *arena, size_t arena_bytes,
                     Reporter *reporter, MicroResourceVariables *variables = nullptr,
                     MicroProfilerInterface *profiler = nullptr)
        : MicroInterpreter(model, resolver, arena, arena_bytes, variables, profiler) {
        reporter_ = reporter;
    }

    template <typename Reporter>
    MicroInterpreter(const Model *model, const MicroOpResolver &resolver, MicroAllocator *allocator, Reporter *reporter,
                     MicroResourceVariables *variables = nullptr, MicroProfilerInterface *profiler = nullptr)
        : MicroInterpreter(model, resolver, allocator, variables, profiler) {
        reporter_ = reporter;
    }

    TfLiteStatus AllocateTensors() {
        if (!exported_) {
            return Fail("The array given to GetModel is not a model that was exported with --tflm-api into this "
                        "folder. If the model has changed, export it again.");
        }
        if (!scratch_) TF_LITE_ENSURE_STATUS(TakeMemory());
        if (variables_) resets_seen_ = variables_->resets_;
        return Check(exported_->load(&model_, persistent_, scratch_), "AllocateTensors");
    }

    TfLiteStatus Invoke() {
        if (!model_.header) TF_LITE_ENSURE_STATUS(AllocateTensors());
        if (variables_ && variables_->resets_ != resets_seen_) TF_LITE_ENSURE_STATUS(Reset());
        const uint32_t event = profiler_ ? profiler_->BeginEvent("Invoke") : 0;
        const kl_status status = kl_model_invoke(&model_);
        if (profiler_) profiler_->EndEvent(event);
        return Check(status, "Invoke");
    }

    TfLiteStatus Reset() {
        if (variables_) resets_seen_ = variables_->resets_;
        return Check(kl_model_reset(&model_), "Reset");
    }

    TfLiteStatus ResetVariableTensors() {
        return Reset();
    }

    /* Null before AllocateTensors, or if there is no such tensor. */
    TfLiteTensor *input(size_t index) {
        if (!Has(index, inputs_size())) return nullptr;
        const unsigned number = static_cast<unsigned>(index);
        return tensors_[index].Get(*kl_model_input_tensor(&model_, number), kl_model_input(&model_, number));
    }

    TfLiteTensor *output(size_t index) {
        if (!Has(index, outputs_size())) return nullptr;
        const unsigned number = static_cast<unsigned>(index);
        return tensors_[inputs_size() + index].Get(*kl_model_output_tensor(&model_, number),
                                                   kl_model_output(&model_, number));
    }

    TfLiteTensor *input_tensor(size_t index) {
        return input(index);
    }

    TfLiteTensor *output_tensor(size_t index) {
        return output(index);
    }

    /* Null if the tensor is of another type. */
    template <typename T> T *typed_input_tensor(int index) {
        return DataOfType<T>(input(static_cast<size_t>(index)));
    }

    template <typename T> T *typed_output_tensor(int index) {
        return DataOfType<T>(output(static_cast<size_t>(index)));
    }

    size_t inputs_size() const {
        return exported_ ? exported_->input_count : 0;
    }

    size_t outputs_size() const {
        return exported_ ? exported_->output_count : 0;
    }

    /* As in TFLM, an arena that is not aligned needs a few bytes more than this. */
    size_t arena_used_bytes() const {
        return GetMicroAllocator().used_bytes();
    }

    const MicroAllocator &GetMicroAllocator() const {
        return shared_allocator_ ? *shared_allocator_ : own_allocator_;
    }

    TfLiteStatus initialization_status() const {
        return exported_ ? kTfLiteOk : kTfLiteError;
    }

  private:
    static const kl_tflm_model *Find(const Model *array) {
        static const kl_tflm_model *const models[] = {KL_TFLM_MODELS nullptr};
        const kl_tflm_model *const *model = models;
        while (*model && !kl_tflm_is_model(*model, array)) model++;
        return *model;
    }

    template <typename T> static T *DataOfType(TfLiteTensor *tensor) {
        return tensor && tensor->type == typeToTfLiteType<T>() ? GetTensorData<T>(tensor) : nullptr;
    }

    TfLiteStatus TakeMemory() {
        MicroAllocator &allocator = shared_allocator_ ? *shared_allocator_ : own_allocator_;
        const size_t persistent = exported_->persistent_bytes, scratch = exported_->scratch_bytes;
        if (!allocator.HasRoom(persistent, scratch)) {
            return Fail("The arena is too small. The model needs %lu bytes that last and %lu of scratch, aligned to 8.",
                        static_cast<unsigned long>(persistent), static_cast<unsigned long>(scratch));
        }
        if (persistent) persistent_ = static_cast<uint8_t *>(allocator.AllocatePersistentBuffer(persistent));
        scratch_ = allocator.TakeScratch(scratch);
        return kTfLiteOk;
    }

    bool Has(size_t index, size_t count) const {
        if (!model_.header) {
            Fail("There are no tensors until AllocateTensors has succeeded.");
        } else if (index >= count) {
            Fail("Tensor %lu is out of range: there are %lu.", static_cast<unsigned long>(index),
                 static_cast<unsigned long>(count));
        }
        return model_.header && index < count;
    }

    TfLiteStatus Check(kl_status status, const char *call) const {
        return status == KL_OK ? kTfLiteOk : Fail("%s failed with kernlet's status %d.", call, status);
    }

    template <typename... Values> TfLiteStatus Fail(const char *format, Values... values) const {
#ifdef TF_LITE_STRIP_ERROR_STRINGS
        const bool unused[] = {!format, !values...};
        (void)unused;
#else
        if (reporter_) {
            reporter_->Report(format, values...);
        } else {
            MicroPrintf(format, values...);
        }
#endif
        return kTfLiteError;
    }

    const kl_tflm_model *exported_;
    MicroAllocator own_allocator_;
    MicroAllocator *shared_allocator_ = nullptr;
    MicroResourceVariables *variables_;
    MicroProfilerInterface *profiler_;
    ErrorReporter *reporter_ = nullptr;
    uint32_t resets_seen_ = 0;
    uint8_t *persistent_ = nullptr;
    uint8_t *scratch_ = nullptr;
    kl_model model_ = {};
    kernlet::Tensor tensors_[KL_TFLM_MOST_TENSORS];
};

using RecordingMicroInterpreter = MicroInterpreter;

} // namespace tflite

#endif
