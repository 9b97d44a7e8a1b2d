#pragma once
#include <stdbool.h>

struct device {
    bool is_ready;
};

static const struct device chosen_zephyr_console = {true};
#define DT_CHOSEN(property) chosen_##property
#define DEVICE_DT_GET(node) (&node)

static inline bool device_is_ready(const struct device *device) {
    return device->is_ready;
}
