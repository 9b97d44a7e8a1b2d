/* TFLM's interface: reaching into a tensor, and making one from a payload's descriptor. */
#ifndef KL_TFLM_TENSOR_H
#define KL_TFLM_TENSOR_H

#include "kl_tflm_types.h"

namespace tflite {

template <typename T> T *GetTensorData(TfLiteTensor *tensor) {
    return tensor ? static_cast<T *>(tensor->data.data) : nullptr;
}

template <typename T> const T *GetTensorData(const TfLiteTensor *tensor) {
    return tensor ? static_cast<const T *>(tensor->data.data) : nullptr;
}

inline int ElementCount(const TfLiteIntArray &dims) {
    int count = 1;
    for (int axis = 0; axis < dims.size; axis++) count *= dims.data[axis];
    return count;
}

inline int64_t NumElements(const TfLiteTensor *tensor) {
    return ElementCount(*tensor->dims);
}

template <typename T> constexpr TfLiteType typeToTfLiteType() {
    return kTfLiteNoType;
}

#define KL_TFLM_TYPE(T, type)                                                                                          \
    template <> constexpr TfLiteType typeToTfLiteType<T>() {                                                           \
        return type;                                                                                                   \
    }
KL_TFLM_TYPE(bool, kTfLiteBool)
KL_TFLM_TYPE(float, kTfLiteFloat32)
KL_TFLM_TYPE(double, kTfLiteFloat64)
KL_TFLM_TYPE(int8_t, kTfLiteInt8)
KL_TFLM_TYPE(int16_t, kTfLiteInt16)
KL_TFLM_TYPE(int32_t, kTfLiteInt32)
KL_TFLM_TYPE(int64_t, kTfLiteInt64)
KL_TFLM_TYPE(uint8_t, kTfLiteUInt8)
KL_TFLM_TYPE(uint16_t, kTfLiteUInt16)
KL_TFLM_TYPE(uint32_t, kTfLiteUInt32)
KL_TFLM_TYPE(uint64_t, kTfLiteUInt64)
KL_TFLM_TYPE(TfLiteFloat16, kTfLiteFloat16)

namespace kernlet {

/* A TfLiteTensor with all that it points to. */
class Tensor {
  public:
    /* It is filled in at the first call, and again in a copy, whose pointers still lead to the original. */
    TfLiteTensor *Get(const kl_tensor &from, const void *data) {
        if (tensor_.dims != &dims_) Fill(from, const_cast<void *>(data));
        return &tensor_;
    }

  private:
    void Fill(const kl_tensor &from, void *data) {
        /* In the order of KL_TYPE_*. */
        static const uint8_t types[] = {kTfLiteBool,    kTfLiteInt8,   kTfLiteUInt8,    kTfLiteInt16,   kTfLiteUInt16,
                                        kTfLiteInt32,   kTfLiteUInt32, kTfLiteInt64,    kTfLiteFloat16, kTfLiteFloat32,
                                        kTfLiteFloat64, kTfLiteUInt64, kTfLiteComplex64};
        dims_.size = from.rank;
        for (int axis = 0; axis < from.rank; axis++) dims_.data[axis] = static_cast<int>(from.shape[axis]);
        scale_ = {1, {from.scale}};
        zero_point_ = {1, {static_cast<int>(from.zero_point)}};
        affine_ = {&scale_, &zero_point_, 0};
        tensor_.type = static_cast<TfLiteType>(types[from.type]);
        tensor_.data.data = data;
        tensor_.bytes = from.bytes;
        tensor_.dims = &dims_;
        tensor_.params = {from.scale, from.zero_point};
        if (from.scale > 0) tensor_.quantization = {kTfLiteAffineQuantization, &affine_};
        tensor_.name = "";
    }

    TfLiteTensor tensor_ = {};
    TfLiteIntArray dims_ = {};
    TfLiteFloatArray scale_ = {};
    TfLiteIntArray zero_point_ = {};
    TfLiteAffineQuantization affine_ = {};
};

} // namespace kernlet
} // namespace tflite

#endif
