"""Signal processing: the operators of TFLM's signal library, and the Fourier transform of TFLite."""
