"""A robot on a continuous-time grid beside a queue; after section 14.4 of Heiker (2021).

It serves the goal p while the queue has room. When the queue is full, the goal is a hazard and the regulator r calls.
"""

from harness import options

import ltlsynth as ls

TASK = "GF p & GF r & G !q"
LABELS = {"p": "goal & !full", "r": "regulator & full", "q": "pit | (goal & full)"}
LEGEND = {"G": "goal", "R": "regulator", "~": "pit"}
MAP = ["S...R", ".....", "...~~", ".....", "....G"]

arguments = options(__doc__)
queue = ls.queues.AdmissionProblem(arrival=50, service=60, holding=10, rejection=4.5, horizon=5)
robot = ls.continuous_grid(MAP, LEGEND, rate=100, slip_rate=10)
thesis = {
    "method": "frontier",
    "colour_rewards": [1, 10],
    "forbidden_reward": -10,
    "learning_rate": 0.9,
    "discount": 0.2,
    "exploration": ls.Decay(start=1, end=0, rate=0.0001),
    "episodes": round(40_000 * arguments.scale),
    "episode_steps": 100,
}
for name, settings in {"the thesis' settings": thesis, "our default": {"steps": round(1e7 * arguments.scale)}}.items():
    analysis = ls.queues.modular_analysis(TASK, robot, queue, labels=LABELS, **settings)
    joint, learned = analysis.model, analysis.learned
    rounds = ls.expected_rounds(TASK, joint, learned.policy)
    once = ls.check("(!q U p) & (!q U r)", joint, policy=learned.policy).probability
    print(
        f"{name}: probability {learned.probability:.4f} of an optimum {learned.optimum:.4f} on "
        f"{joint.num_states} states;"
    )
    print(f"  {rounds:.3f} rounds before failure, and one round with probability {once:.4f}")
print(*learned.explanation, sep="\n")

variant = ls.learn("!q U (r & (!q U p))", joint)
print(f"one inspection, then the goal: probability {variant.probability:.4f} of an optimum {variant.optimum:.4f}")

lengths = range(analysis.admission.threshold + 1)
figure, panels = ls.plotting.new_figure(2 * len(lengths), columns=len(lengths), size=(1.5, 1.75))
for index, ax in enumerate(panels):
    memory, length = divmod(index, len(lengths))
    where = joint.variables["length"] == length
    ls.plotting.plot_grid(ax, joint, where=where, legend=False)
    ls.plotting.plot_policy(ax, joint, learned.policy, memory, where=where)
    ax.set_title(f"awaiting {'pr'[memory]}, length {length}", fontsize=8)
ls.plotting.save_figure(figure, arguments.output / "queue_joint.png")
