"""The best threshold for admitting customers to a queue: in closed form, by simulation and by dynamic programming."""

from harness import options

import ltlsynth as ls

arguments = options(__doc__)
costs = {"arrival": 50, "service": 60, "holding": 10, "rejection": 4.5}
figure, panels = ls.plotting.new_figure(2, size=(5, 3.4))
for ax, discount in zip(panels, (0.0, 0.2), strict=True):
    problem = ls.queues.AdmissionProblem(**costs, discount=discount, horizon=5)
    best = problem.best()
    print(f"discount {discount}, {best.start} start: threshold {best.threshold} at cost {best.cost:.4f}")
    ls.plotting.plot_threshold_costs(ax, problem, range(3, 21), runs=max(round(1000 * arguments.scale), 2))
    ax.set_title(f"discount {discount}, {best.start} start", fontsize=10)
ls.plotting.save_figure(figure, arguments.output / "queue_admission.png")

rejects = ls.queues.AdmissionProblem(**costs, discount=0.2).dynamic_programming().actions
first = rejects.argmax()
print(f"with no horizon, the best of all policies rejects from length {first} on: {bool(rejects[first:-1].all())}")
