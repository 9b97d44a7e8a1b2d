from kernlet.passes.order_for_memory import order_for_memory, peak_bytes
from support.checks import assert_correct
from support.networks import Network


def test_a_wide_branch_is_finished_before_the_next_begins():
    net = Network()
    x = net.image(8, 8, 4)
    wide = [net.conv(x, 64, 1) for _ in range(3)]
    net.add("CONCATENATION", [net.conv(each, 4, 1) for each in wide], axis=3)
    graph = net.finish()
    assert assert_correct(graph).arena_bytes < 2 * 8 * 8 * 64
    assert peak_bytes(graph, graph.nodes) == 3 * 8 * 8 * 64
    order_for_memory(graph)
    assert [node.output.shape[3] for node in graph.nodes] == [64, 4, 64, 4, 64, 4, 12]


def test_an_order_that_is_as_good_as_any_stays():
    net = Network()
    net.residual(net.conv(net.image(8, 8, 4), 8))
    graph = net.finish()
    before = list(graph.nodes)
    order_for_memory(graph)
    assert graph.nodes == before
