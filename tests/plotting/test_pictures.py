import numpy as np
from PIL import Image
from support import LAKE_LEGEND

import ltlsynth as ls
from ltlsynth import plotting

WORLD = ls.grid(["S.#", "#.G"], LAKE_LEGEND | {"G": {"labels": ["goal", r"$\bad{$"], "absorbing": True}})


def test_arrows_and_values_are_the_policys(tmp_path):
    figure = plotting.policy_figure(ls.check("F goal", WORLD).policy, WORLD)
    arrows = next(each for each in figure.axes[0].collections if hasattr(each, "U"))
    assert np.column_stack([arrows.X, arrows.Y, arrows.U, arrows.V]).tolist() == [
        [0, 0, 1, 0],
        [1, 0, 0, 1],
        [1, 1, 1, 0],
    ]
    assert figure.axes[0].images[1].get_array()[0, 0] == 1


def test_the_band_spans_the_seeds():
    _, (ax,) = plotting.new_figure(1)
    plotting.plot_learning_curves(ax, {"q": [[(10, 0.0), (20, 0.4)], [(10, 0.2), (20, 0.8)]]})
    assert ax.lines[0].get_ydata().round(6).tolist() == [0.1, 0.6]
    assert np.ptp(ax.collections[0].get_paths()[0].vertices[:, 1]) == 0.8


def test_an_animation_has_a_frame_for_each_step_and_odd_labels_stay_text(tmp_path):
    _, axes = plotting.new_figure(2)
    plotting.animate_run(*axes, WORLD, ls.check("F goal", WORLD).policy).save(tmp_path / "run.gif", writer="pillow")
    assert Image.open(tmp_path / "run.gif").n_frames == 4
