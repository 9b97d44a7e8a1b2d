/* Prints each word that it hears in 16 kHz PCM on standard input. On a board, the microphone's buffer takes the
 * place of fread. It needs the export that docs/audio.md makes. */
#include <stdio.h>

#include "words.h"

#define FIRST_WORD 2 /* the classes before it are noise and other speech */
#define THRESHOLD 0.8f
#define RESULTS_IN_A_ROW 4 /* the edge of the window cuts words, and a part of one can sound like another */

static const char *const classes[words_OUTPUT0_ELEMENTS] = {"noise", "other", "go", "stop", "left", "right"};

static int word_heard(void) {
    const int8_t *scores = words_output(0);
    for (int word = FIRST_WORD; word < words_OUTPUT0_ELEMENTS; word++) {
        if (words_OUTPUT0_SCALE * (float)(scores[word] - words_OUTPUT0_ZERO_POINT) > THRESHOLD) {
            return word;
        }
    }
    return 0;
}

int main(void) {
    int last = 0, agreeing = 0;
    if (words_init() != KL_OK) {
        return 1;
    }
    while (fread(words_input(0), sizeof(int16_t), words_STRIDE_SAMPLES, stdin) == words_STRIDE_SAMPLES) {
        if (words_invoke() != KL_OK) {
            return 1;
        }
        if (words_has_result()) {
            const int word = word_heard();
            agreeing = word && word == last ? agreeing + 1 : 1;
            last = word;
            if (agreeing == RESULTS_IN_A_ROW) {
                puts(classes[word]);
            }
        }
    }
    return 0;
}
