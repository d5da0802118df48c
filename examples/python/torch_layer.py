"""Makes a simulation a layer in PyTorch, and learns how well each part of a rod conducts heat."""

import torch

import pinion


def conduct(conductivity, start):
    """Returns the temperatures of several rods after 300 steps. Their ends keep theirs."""
    t = start.copy()
    for _ in range(300):
        flux = conductivity * (t[:, 1:] - t[:, :-1])
        t[:, 1:-1] += flux[:, 1:] - flux[:, :-1]
    return t


class Conduct(torch.autograd.Function):
    @staticmethod
    def forward(ctx, *inputs):
        result, ctx.back = pinion.vjp(conduct, *(x.detach().numpy() for x in inputs))
        return torch.from_numpy(result)

    @staticmethod
    @torch.autograd.function.once_differentiable
    def backward(ctx, gradient):
        return tuple(map(torch.from_numpy, ctx.back(gradient.numpy())))


torch.manual_seed(1)
x = torch.linspace(-1, 1, 63)
truth = 0.03 + 0.06 * torch.exp(-8 * (x - 0.2) ** 2)
start = torch.rand(8, 64)
observed = torch.from_numpy(conduct(truth.numpy(), start.numpy()))

network = torch.nn.Sequential(torch.nn.Linear(1, 16), torch.nn.Tanh(), torch.nn.Linear(16, 1))
optimizer = torch.optim.LBFGS(network.parameters(), max_iter=100, line_search_fn="strong_wolfe")


def conductivity():
    # The steps are stable only below 0.5.
    return 0.2 * torch.sigmoid(network(3 * x[:, None]))[:, 0]


def loss():
    optimizer.zero_grad()
    misfit = torch.sum((Conduct.apply(conductivity(), start) - observed) ** 2)
    misfit.backward()
    return misfit


optimizer.step(loss)
print(f"The conductivity is right to {(conductivity() - truth).norm() / truth.norm():.1%}.")
