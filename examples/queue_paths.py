"""M/M/1 and M/M/1/K queues, simulated in continuous time and uniformised, against theory."""

from harness import options

import ltlsynth as ls

arguments = options(__doc__)
figure, panels = ls.plotting.new_figure(6)
for row, (name, queue) in enumerate({"M/M/1": ls.queues.MM1(50, 60), "M/M/1/8": ls.queues.MM1(50, 60, 8)}.items()):
    long_runs = {}
    for ax, (kind, uniformized) in zip(
        panels[3 * row :], {"continuous": False, "uniformised": True}.items(), strict=False
    ):
        ls.plotting.plot_sample_path(ax, queue.simulate(2, seed=row, uniformized=uniformized))
        ax.set_title(f"{name}, {kind}", fontsize=10)
        long_runs[kind] = queue.simulate(20_000 * arguments.scale, seed=int(uniformized), uniformized=uniformized)
        shares = long_runs[kind].time_in_state()
        print(f"{name}, {kind}: mean length {shares @ range(len(shares)):.3f}; in theory {queue.mean_length:.3f}")
    ls.plotting.plot_time_in_state(panels[3 * row + 2], long_runs, queue.stationary(20))
ls.plotting.save_figure(figure, arguments.output / "queue_paths.png")
