/* Kernel: float32 activations that are built on the exponential, and hard swish. */
#include "kl_exponential.h"
#include "kl_map.h"

KL_DECLARE_KERNEL(activation_f32);

/* x * weight, but with the result 0 instead of NaN when x is minus infinity. */
static float weighted(float x, float weight) {
    return weight == 0 ? -0.0f : x * weight;
}

static float elu(float x) {
    return x < 0 ? kl_expm1(x) : x;
}

static float gelu(float x) {
    return weighted(x, kl_normal_cdf(x));
}

static float gelu_tanh(float x) {
    const float root_eight_over_pi = 1.59576912f;
    return weighted(x, kl_logistic(root_eight_over_pi * (x + kl_rounded(0.044715f * x * x * x))));
}

static float hard_swish(float x) {
    return x <= -3 ? -0.0f : x >= 3 ? x : x * (x + 3) * (1.0f / 6);
}

static float (*const functions[])(float) = {
    [KL_ACTIVATION_ELU] = elu,
    [KL_ACTIVATION_EXP] = kl_exp,
    [KL_ACTIVATION_GELU] = gelu,
    [KL_ACTIVATION_GELU_TANH] = gelu_tanh,
    [KL_ACTIVATION_HARD_SWISH] = hard_swish,
    [KL_ACTIVATION_LOGISTIC] = kl_logistic,
    [KL_ACTIVATION_TANH] = kl_tanh,
};

KL_SHARED kl_status kl_activation_f32_run(kl_model *model, const void *record) {
    const kl_activation_f32_record *params = record;
    kl_map_floats(model, &params->map, functions[params->function]);
    return KL_OK;
}

KL_SHARED bool kl_activation_f32_check(const kl_model *model, const void *record) {
    const kl_activation_f32_record *params = record;
    return params->function < sizeof functions / sizeof *functions &&
           kl_map_is_sound(model, &params->map, sizeof(float), sizeof(float));
}
