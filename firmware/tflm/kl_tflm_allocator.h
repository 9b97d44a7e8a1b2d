/* TFLM's interface: the allocator, and resource variables. */
#ifndef KL_TFLM_ALLOCATOR_H
#define KL_TFLM_ALLOCATOR_H

#include "kl_tflm_types.h"

namespace tflite {

/* Scratch lies at the start of the arena, and all of the allocator's models share it. What must last is taken from the
 * end, or from an arena of its own. */
class MicroAllocator {
  public:
    /* The allocator itself lies in the arena. Both give null if there is no room for it. */
    static MicroAllocator *Create(uint8_t *arena, size_t bytes) {
        return MicroAllocator(arena, bytes).MoveIntoArena();
    }

    static MicroAllocator *Create(uint8_t *persistent, size_t persistent_bytes, uint8_t *scratch,
                                  size_t scratch_bytes) {
        MicroAllocator allocator(persistent, persistent_bytes);
        allocator.scratch_ = Span::Of(scratch, scratch_bytes);
        return allocator.MoveIntoArena();
    }

    void *AllocatePersistentBuffer(size_t bytes) {
        if (!HasRoom(bytes, 0)) return nullptr;
        free_.bytes = (free_.bytes - bytes) / KL_ALIGNMENT * KL_ALIGNMENT;
        persistent_used_ += RoundUp(bytes);
        return free_.start + free_.bytes;
    }

    size_t used_bytes() const {
        return scratch_used_ + persistent_used_;
    }

    void PrintAllocations() const {
        MicroPrintf("Arena: %lu bytes, of which %lu are scratch", static_cast<unsigned long>(used_bytes()),
                    static_cast<unsigned long>(scratch_used_));
    }

  private:
    friend class MicroInterpreter;

    struct Span {
        uint8_t *start;
        size_t bytes;

        /* TFLM takes an arena at any address. */
        static Span Of(uint8_t *memory, size_t size) {
            const size_t padding = (0 - reinterpret_cast<uintptr_t>(memory)) % KL_ALIGNMENT;
            return memory && padding <= size ? Span{memory + padding, size - padding} : Span{nullptr, 0};
        }
    };

    MicroAllocator(uint8_t *arena, size_t bytes) : free_(Span::Of(arena, bytes)) {
    }

    static size_t RoundUp(size_t bytes) {
        return (bytes + KL_ALIGNMENT - 1) / KL_ALIGNMENT * KL_ALIGNMENT;
    }

    MicroAllocator *MoveIntoArena() {
        MicroAllocator *place = static_cast<MicroAllocator *>(AllocatePersistentBuffer(sizeof *this));
        if (place) *place = *this;
        return place;
    }

    bool HasRoom(size_t persistent_bytes, size_t scratch_bytes) const {
        if (!free_.start || persistent_bytes > free_.bytes) return false;
        if (scratch_.start) return scratch_bytes <= scratch_.bytes;
        size_t left = free_.bytes - persistent_bytes;
        if (persistent_bytes) left -= left % KL_ALIGNMENT;
        return scratch_bytes <= left && scratch_used_ <= left;
    }

    uint8_t *TakeScratch(size_t bytes) {
        if (bytes > scratch_used_) scratch_used_ = bytes;
        return scratch_.start ? scratch_.start : free_.start;
    }

    Span free_;                   /* what is left below the persistent buffers */
    Span scratch_ = {nullptr, 0}; /* only if the scratch has an arena of its own */
    size_t scratch_used_ = 0;
    size_t persistent_used_ = 0;
};

using RecordingMicroAllocator = MicroAllocator;

/* A model's variables are part of its own state, so this only passes a reset on. */
class MicroResourceVariables {
  public:
    static MicroResourceVariables *Create(MicroAllocator *allocator, int) {
        void *memory = allocator ? allocator->AllocatePersistentBuffer(sizeof(MicroResourceVariables)) : nullptr;
        MicroResourceVariables *variables = static_cast<MicroResourceVariables *>(memory);
        if (variables) variables->resets_ = 0;
        return variables;
    }

    /* Each interpreter that was given these resets its model before its next invocation. */
    TfLiteStatus ResetAll() {
        resets_++;
        return kTfLiteOk;
    }

  private:
    friend class MicroInterpreter;

    uint32_t resets_;
};

} // namespace tflite

#endif
