import pickle
import sys

import numpy as np
import pytest
from cohort_sample import ODD, PEOPLE, RULES, answers, explainer, odd_cohort

import c3g
from c3g.render.canvas import ACTION, EFFECT
from c3g.results.wording import percent

matplotlib = pytest.importorskip("matplotlib")
LABELS = ["no", "yes", "no", "yes", "no"]


def words(figure):
    """Draws the figure, and gives all its text."""
    figure.draw_without_rendering()
    return [text.get_text() for text in figure.findobj(matplotlib.text.Text) if text.get_text()]


def names(ax):
    return [label.get_text() for label in ax.get_yticklabels()]


def test_an_answer_draws_actions_above_effects_to_scale():
    figure = pickle.loads(pickle.dumps(answers()[0])).plot()
    (ax,) = figure.axes
    assert names(ax) == ["", "debt", "balance", "", "score"]
    arrows = [line for line in ax.lines if len(line.get_xdata()) == 2]
    drawn = {c: [list(a.get_xdata()) for a in arrows if a.get_color() == c] for c in (ACTION, EFFECT)}
    assert drawn == {ACTION: [[0.2, 0], [0.4, 0.6]], EFFECT: [[299 / 550, 320 / 550]]}
    assert "100 → 0\ncost 0.2" in words(figure)


def test_answers_without_changes_and_with_categories():
    batch = answers()
    assert "Nothing needs to change." in words(batch[1].plot())
    assert "There is no answer to draw." in words(batch[2].plot())
    assert "none → clerk\ncost 1" in words(batch[3].plot())


def test_leeway_puts_what_the_model_limits_first():
    figure = explainer().leeway(PEOPLE.iloc[1]).plot()
    assert names(figure.axes[0])[:3] == ["balance", "job", "debt"]
    assert {"600 to 1,000\nnow 700", "must stay\nA"} <= set(words(figure))


def test_leeway_with_an_order_and_missing_values():
    ordered = explainer(RULES + 'ordered(job, ("none", "clerk", "boss")).')
    assert "clerk to boss\nnow clerk" in words(ordered.leeway(PEOPLE.iloc[1]).plot())
    row = {**PEOPLE.iloc[1], "debt": np.nan, "town": None}
    assert "missing" in words(ordered.leeway(row).plot())


def test_bars_are_the_shares():
    bars = answers().plot_importance().axes[0].patches
    assert [bar.get_width() for bar in bars] == pytest.approx([2 / 3, 2 / 3, 1 / 3, 2 / 3])
    assert "Actions (the commonest 1 of 3)" in words(answers().plot_importance(top=1))


@pytest.mark.parametrize("groups", ["town", PEOPLE["town"].astype("category")])
def test_each_group_stands_beside_its_own_cost(groups):
    shares, costs = answers().plot_by(groups).axes
    assert names(shares) == ["A", "B", "missing"]
    assert [text.get_text() for text in shares.texts] == [
        f"{share}\n(too few to judge)" for share in ("100% of 1", "50% of 2", "100% of 1")
    ]
    assert [text.get_text() for text in costs.texts] == ["median 0.4", "median 1.1", "median 0.6"]


def test_the_heatmap_is_in_deviations_of_the_reference_class():
    panels = answers().plot_heatmap(PEOPLE, LABELS, "yes").axes[:3]
    before, after, medians = (ax.images[0].get_array()[names(panels[0]).index("balance")] for ax in panels)
    spread = np.std([700, 500], ddof=1)
    assert sorted(before * spread + 600) == pytest.approx([400, 500, 1000])
    assert sorted(after * spread + 600) == pytest.approx([600, 600, 1000])
    assert list(medians * spread + 600) == pytest.approx([400, 600])


def test_a_feature_that_is_constant_in_the_class_is_marked():
    figure = answers().plot_heatmap(PEOPLE, [0, 1, 0, 0, 0], 1)
    assert "debt *" in words(figure) and np.isfinite(figure.axes[0].images[0].get_array()).all()


def test_an_empty_batch_draws_a_note():
    batch = answers(PEOPLE.iloc[:0])
    assert "No answer changes anything." in words(batch.plot_importance())
    assert "No row needs an answer." in words(batch.plot_by("town"))
    assert any(
        text.startswith("No answer changes") for text in words(batch.plot_heatmap(PEOPLE, LABELS, "no"))
    )


def test_odd_names_stay_text_and_no_global_state_changes():
    odd, rows = odd_cohort()
    batch, settings = odd.counterfactuals(rows), matplotlib.rcParams.copy()
    figures = [
        batch[0].plot(),
        odd.leeway(rows.iloc[0]).plot(),
        batch.plot_importance(),
        batch.plot_by("$g$"),
    ]
    for figure in [*figures, batch.plot_heatmap(rows, batch.outcome, "$_$")]:
        assert any(text.startswith(ODD[:12]) for text in words(figure))
        assert not any(
            "$" in t.get_text() and t.get_parse_math() for t in figure.findobj(matplotlib.text.Text)
        )
        assert figure.canvas.manager is None
    assert dict.items(matplotlib.rcParams) == dict.items(settings)


def test_pictures_go_into_the_users_own_figure():
    from matplotlib.figure import Figure

    figure = Figure(layout="constrained")
    upper, lower = figure.subfigures(2)
    assert answers().plot_importance(ax=upper.subplots()) is figure
    assert answers().plot_by("town", lower) is figure
    assert {"What changes, and how often", "By town"} <= set(words(figure))


def test_a_picture_shows_in_a_notebook():
    assert answers().plot_importance()._repr_png_().startswith(b"\x89PNG")


def test_without_matplotlib_plots_say_what_to_install(monkeypatch):
    monkeypatch.setitem(sys.modules, "matplotlib", None)
    with pytest.raises(c3g.C3GError, match=r"c3g\[plot\]"):
        answers().plot_importance()


def test_only_all_is_a_hundred_percent():
    assert [percent(share) for share in (0, 0.001, 0.5, 0.999, 1)] == ["0%", "<1%", "50%", ">99%", "100%"]
