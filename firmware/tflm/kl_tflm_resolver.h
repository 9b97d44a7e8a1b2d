/* TFLM's interface: the resolvers. An export has the kernels that its model needs, so they take anything and do
 * nothing. */
#ifndef KL_TFLM_RESOLVER_H
#define KL_TFLM_RESOLVER_H

#include "kl_tflm_types.h"

/* clang-format off */
#define KL_TFLM_OPERATORS(X) \
    X(Abs) X(Add) X(AddN) X(ArgMax) X(ArgMin) X(AssignVariable) X(AveragePool2D) X(BasicClassifier) X(BatchMatMul) \
    X(BatchToSpaceNd) X(BroadcastArgs) X(BroadcastTo) X(CallOnce) X(Cast) X(Ceil) X(CircularBuffer) X(Concatenation) \
    X(Conv2D) X(Cos) X(CumSum) X(Custom) X(Decode) X(Delay) X(DepthToSpace) X(DepthwiseConv2D) X(Dequantize) \
    X(DetectionPostprocess) X(Div) X(DynamicUpdateSlice) X(Elu) X(EmbeddingLookup) X(Energy) X(Equal) X(EthosU) \
    X(Exp) X(ExpandDims) X(FftAutoScale) X(Fill) X(FilterBank) X(FilterBankLog) X(FilterBankSpectralSubtraction) \
    X(FilterBankSquareRoot) X(Floor) X(FloorDiv) X(FloorMod) X(Framer) X(FullyConnected) X(Gather) X(GatherNd) \
    X(Greater) X(GreaterEqual) X(HardSwish) X(If) X(Irfft) X(L2Normalization) X(L2Pool2D) X(LeakyRelu) X(Less) \
    X(LessEqual) X(Log) X(LogSoftmax) X(LogicalAnd) X(LogicalNot) X(LogicalOr) X(Logistic) X(MaxPool2D) X(Maximum) \
    X(Mean) X(Minimum) X(MirrorPad) X(Mul) X(Neg) X(NotEqual) X(OverlapAdd) X(PCAN) X(Pack) X(Pad) X(PadV2) X(Prelu) \
    X(Quantize) X(ReadVariable) X(ReduceAll) X(ReduceMax) X(ReduceMin) X(Relu) X(Relu6) X(Reshape) X(ResizeBilinear) \
    X(ResizeNearestNeighbor) X(ReverseV2) X(Rfft) X(Round) X(Rsqrt) X(SelectV2) X(Shape) X(Sin) X(Slice) X(Softmax) \
    X(SpaceToBatchNd) X(SpaceToDepth) X(Split) X(SplitV) X(Sqrt) X(Square) X(SquaredDifference) X(Squeeze) \
    X(Stacker) X(StridedSlice) X(Sub) X(Sum) X(Svdf) X(Tanh) X(Transpose) X(TransposeConv) \
    X(UnidirectionalSequenceLSTM) X(Unpack) X(VarHandle) X(While) X(Window) X(ZerosLike)

/* Those for which an application can choose a kernel that takes only some types. */
#define KL_TFLM_OPERATORS_WITH_VARIANTS(X) \
    X(ADD) X(AVERAGE_POOL_2D) X(BATCH_MATMUL) X(CONV_2D) X(DEPTHWISE_CONV_2D) X(FULLY_CONNECTED) X(MAXIMUM) \
    X(MAX_POOL_2D) X(MINIMUM) X(MUL) X(PAD) X(SOFTMAX) X(SVDF) X(TRANSPOSE) X(TRANSPOSE_CONV) \
    X(UNIDIRECTIONAL_SEQUENCE_LSTM)

#define KL_TFLM_ADD(name) template <typename... Ignored> TfLiteStatus Add##name(const Ignored &...) { return kTfLiteOk; }
#define KL_TFLM_REGISTER(name) inline TFLMRegistration Register_##name() { return {}; }
#define KL_TFLM_REGISTER_VARIANTS(name) \
    KL_TFLM_REGISTER(name) KL_TFLM_REGISTER(name##_INT4) KL_TFLM_REGISTER(name##_INT8) KL_TFLM_REGISTER(name##_INT16) \
    KL_TFLM_REGISTER(name##_INT8REF) KL_TFLM_REGISTER(name##_INT8_INT16)
/* clang-format on */

struct TFLMRegistration {};

namespace tflite {

KL_TFLM_OPERATORS_WITH_VARIANTS(KL_TFLM_REGISTER_VARIANTS)

class MicroOpResolver {};

template <unsigned int kCapacity> class MicroMutableOpResolver : public MicroOpResolver {
  public:
    /* Older applications pass an error reporter. */
    explicit MicroMutableOpResolver(const void * = nullptr) {
    }

    KL_TFLM_OPERATORS(KL_TFLM_ADD)
};

class AllOpsResolver : public MicroMutableOpResolver<128> {};

} // namespace tflite

#endif
