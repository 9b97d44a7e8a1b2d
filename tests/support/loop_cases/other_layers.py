"""Float and int16 layers with weights, and int8 pools."""

from support.layers import Layers
from support.networks import Network


def other_layers():
    model = Network()
    for scheme in ("float32", "float16", "int16x8"):
        layers = Layers(model, scheme)
        for depth in (*range(1, 18), 70):
            layers.layer("FULLY_CONNECTED", (5, depth), (5, depth))
        for _ in range(4):
            layers.convolution()
    for channels in (1, 3, 4, 7, 8, 20):
        for size, stride in ((2, 2), (3, 1), (4, 3)):
            model.pool("MAX_POOL_2D", model.image(5, 7, channels), size, stride)
        model.pool("AVERAGE_POOL_2D", model.image(5, 7, channels), 3)
    return model.finish()
