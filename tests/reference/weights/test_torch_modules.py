import warnings

import pytest

from exactsig.errors import InputError
from exactsig.reference import evaluate, load_network
from exactsig.reference.weights import read_weights

pytestmark = pytest.mark.backends


@pytest.fixture
def torch():
    import torch

    torch.manual_seed(0)
    return torch


def models(torch):
    nn = torch.nn

    class Residual(nn.Module):
        def __init__(self, inputs, neurons, bias):
            super().__init__()
            self.skip = nn.Linear(inputs, 1, bias=bias)
            self.out = nn.Linear(neurons, 1)
            self.hidden = nn.Linear(inputs, neurons, bias=bias)

        def forward(self, x):
            return (self.skip(x) + self.out(nn.functional.relu(self.hidden(x)))).squeeze(-1)

    plain = nn.Sequential(nn.Linear(3, 5), nn.ReLU(inplace=True), nn.Dropout(), nn.Linear(5, 1))
    return [(3, plain.eval()), (3, Residual(3, 3, True).eval()), (1, Residual(1, 1, False).eval())]


def test_a_live_module_agrees_with_its_forward(torch):
    for inputs, model in models(torch):
        x = torch.randn(5, inputs, dtype=torch.float64)
        network = load_network(model)
        expected = model.double()(x).flatten().tolist()
        assert [float(network(point)) for point in x.tolist()] == pytest.approx(expected, rel=1e-12)


@pytest.mark.parametrize(
    "dtype", ["float64", "float32", "float16", "bfloat16", "float8_e4m3fn", "float8_e5m2"]
)
def test_safetensors_written_by_torch(torch, tmp_path, dtype):
    from safetensors.torch import save_file

    for _, model in models(torch):
        state = model.to(getattr(torch, dtype)).state_dict()
        save_file(state, tmp_path / "m.safetensors")
        assert read_weights(tmp_path / "m.safetensors") == read_weights(state) == read_weights(model)


@pytest.mark.parametrize("dynamo", [False, True])
@pytest.mark.parametrize("batch", [(2,), (), (2, 3)])
def test_onnx_written_by_torch(torch, tmp_path, dynamo, batch):
    for inputs, model in models(torch):
        with warnings.catch_warnings(action="ignore"):
            torch.onnx.export(model, (torch.randn(*batch, inputs),), tmp_path / "m.onnx", dynamo=dynamo)
        assert read_weights(tmp_path / "m.onnx") == read_weights(model)


def test_a_module_as_a_problems_network(torch):
    model = models(torch)[0][1]
    problem = {"kind": "risk", "target": "x1", "domain": [[0, 1]] * 3}
    live, listed = (evaluate(problem | {"network": n}).results["risk"] for n in (model, read_weights(model)))
    assert live == listed


def test_other_modules_are_refused(torch):
    nn = torch.nn
    hooked = nn.Linear(4, 1)
    hooked.register_forward_hook(lambda _, __, y: 2 * y)
    for layers, message in [
        ([nn.GELU(), nn.Linear(4, 1)], r"'1' \(GELU\)"),
        ([nn.ReLU(), nn.Linear(4, 4), nn.ReLU(), nn.Linear(4, 1)], r"'3' \(ReLU\)"),
        ([nn.ReLU(), nn.Dropout(), nn.Linear(4, 1)], "training mode"),
        ([nn.ReLU(), nn.Linear(4, 2)], "2 outputs"),
        ([nn.ReLU(), hooked], "hook"),
    ]:
        with pytest.raises(InputError, match=message):
            read_weights(nn.Sequential(nn.Linear(2, 4), *layers))


def test_a_sum_in_place_changes_every_name_of_its_tensor(torch):
    class InPlace(type(models(torch)[1][1])):
        def forward(self, x):
            y = alias = self.out(self.hidden(x).relu())
            alias += self.skip(x)
            return y

    model = InPlace(2, 3, True).double()
    x = torch.randn(2, dtype=torch.float64)
    assert float(load_network(model)(x.tolist())) == pytest.approx(model(x).item(), rel=1e-12)
