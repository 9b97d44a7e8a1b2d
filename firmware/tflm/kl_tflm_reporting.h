/* TFLM's interface: error reporters and profilers. */
#ifndef KL_TFLM_REPORTING_H
#define KL_TFLM_REPORTING_H

#include "kl_tflm_port.h"
#include "kl_tflm_types.h"

#ifdef TF_LITE_STRIP_ERROR_STRINGS
#define TF_LITE_REPORT_ERROR(reporter, ...) ((void)(reporter))
#else
#define TF_LITE_REPORT_ERROR(reporter, ...) static_cast<tflite::ErrorReporter *>(reporter)->Report(__VA_ARGS__)
#endif

/* A virtual destructor would otherwise link the heap's operator delete. */
#define TF_LITE_REMOVE_VIRTUAL_DELETE                                                                                  \
    void operator delete(void *) {                                                                                     \
    }

namespace tflite {

class ErrorReporter {
  public:
    virtual ~ErrorReporter() = default;
    virtual int Report(const char *format, va_list arguments) = 0;

    int Report(const char *format, ...) {
        va_list arguments;
        va_start(arguments, format);
        const int result = Report(format, arguments);
        va_end(arguments);
        return result;
    }

    TF_LITE_REMOVE_VIRTUAL_DELETE
};

class MicroErrorReporter : public ErrorReporter {
  public:
    using ErrorReporter::Report;

    int Report(const char *format, va_list arguments) override {
        VMicroPrintf(format, arguments);
        return 0;
    }
};

inline ErrorReporter *GetMicroErrorReporter() {
    static MicroErrorReporter reporter;
    return &reporter;
}

inline uint32_t TicksToMs(int32_t ticks) {
    const uint32_t rate = ticks_per_second();
    return rate ? static_cast<uint32_t>(UINT64_C(1000) * static_cast<uint32_t>(ticks) / rate) : 0;
}

class MicroProfilerInterface {
  public:
    virtual ~MicroProfilerInterface() = default;
    virtual uint32_t BeginEvent(const char *tag) = 0;
    virtual void EndEvent(uint32_t handle) = 0;

    TF_LITE_REMOVE_VIRTUAL_DELETE
};

/* Adds up the ticks of each tag. The interpreter has one event, for a whole invocation. */
class MicroProfiler : public MicroProfilerInterface {
  public:
    uint32_t BeginEvent(const char *tag) override {
        uint32_t handle = 0;
        while (handle < count_ && __builtin_strcmp(totals_[handle].tag, tag) != 0) handle++;
        if (handle == kMostTags) return handle;
        if (handle == count_) totals_[count_++] = Total{tag, 0, 0};
        totals_[handle].started = GetCurrentTimeTicks();
        return handle;
    }

    void EndEvent(uint32_t handle) override {
        if (handle < count_) totals_[handle].ticks += GetCurrentTimeTicks() - totals_[handle].started;
    }

    void ClearEvents() {
        count_ = 0;
    }

    uint32_t GetTotalTicks() const {
        uint32_t ticks = 0;
        for (uint32_t handle = 0; handle < count_; handle++) ticks += totals_[handle].ticks;
        return ticks;
    }

    void Log() const {
        LogEach("%s took %lu ticks");
    }

    void LogCsv() const {
        MicroPrintf("\"Tag\",\"Ticks\"");
        LogEach("%s,%lu");
    }

    void LogTicksPerTagCsv() const {
        LogCsv();
    }

  private:
    enum { kMostTags = 16 }; /* events with further tags are not counted */

    struct Total {
        const char *tag;
        uint32_t started;
        uint32_t ticks;
    };

    void LogEach(const char *format) const {
        for (uint32_t handle = 0; handle < count_; handle++) {
            (MicroPrintf)(format, totals_[handle].tag, static_cast<unsigned long>(totals_[handle].ticks));
        }
    }

    Total totals_[kMostTags];
    uint32_t count_ = 0;
};

} // namespace tflite

#endif
