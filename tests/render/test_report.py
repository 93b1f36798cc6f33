import itertools
import json
import re
import shutil
import subprocess
import sys
from html import unescape
from html.parser import HTMLParser
from types import SimpleNamespace

import pandas as pd
import pytest
from cohort_sample import MODEL, ODD, PEOPLE, answers, explainer, odd_cohort

import c3g
from c3g.render import report_rows

BROWSER = shutil.which("chromium") or shutil.which("google-chrome")


class Page(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.tags, self.texts = [], []
        self.feed(html)

    def handle_starttag(self, tag, attributes):
        self.tags.append((tag, dict(attributes)))

    def handle_data(self, text):
        self.texts.append(text)

    @property
    def data(self):
        return json.loads(next(text for text in self.texts if text.startswith('{"label"')))

    def column(self, name):
        column = self.data[name]
        return [column["values"][code] for code in column["codes"]]


@pytest.fixture
def no_pictures(monkeypatch):
    monkeypatch.setitem(sys.modules, "matplotlib", None)


def test_the_report_is_one_file_with_rules_and_pictures(tmp_path):
    pytest.importorskip("matplotlib")
    html = answers().to_html(tmp_path / "r.html", by="town", reference=(PEOPLE, [0, 1, 0, 1, 0], 1))
    assert [path.read_text("utf-8") for path in tmp_path.iterdir()] == [html]
    page = Page(html)
    links = [value for _, named in page.tags for name, value in named.items() if name in ("src", "href")]
    assert sum(link.startswith("data:image/png") for link in links) == 3
    assert all(link.startswith(("data:", "#")) for link in links)
    text = "".join(page.texts)
    assert "balance < 600" in text and "score >= 620 :- debt = 0." in text and "83% of the changes" in text


def test_every_row_has_its_own_text_and_rows_alike_share_the_work(no_pictures, monkeypatch):
    rows = pd.concat([PEOPLE, PEOPLE.assign(balance=PEOPLE["balance"] + 1), PEOPLE.assign(town="A")])
    batch, made = answers(rows), []
    monkeypatch.setattr(report_rows, "Answer", lambda *a: made.append(a) or c3g.Explanation(*a))
    page = Page(batch.to_html())
    assert page.column("plan") == [str(answer) for answer in batch]
    assert page.column("reasons") == [str(explainer().why(row)) for _, row in rows.iterrows()]
    assert page.column("label") == list(map(str, rows.index))
    assert page.column("changes")[3] == [["direct", "balance: 500 → 600"], ["direct", "job: none → clerk"]]
    assert len(made) <= 10


def test_rows_that_differ_only_in_their_target_have_their_own_plans(no_pictures):
    model = c3g.RuleModel.parse('label("low") :- x < 3.  label("mid") :- x < 6.  otherwise("high").')
    rows = pd.DataFrame({"x": [0, 0, 9]})
    batch = c3g.Explainer(model, rows).counterfactuals(rows, pd.Series(["mid", "high", "low"]))
    assert Page(batch.to_html()).column("plan") == [str(answer) for answer in batch]


def test_plans_have_the_whole_time_before_any_goes_to_blockers_or_reasons(no_pictures, monkeypatch):
    rows = pd.DataFrame({"x": range(12), "fixed": [0, 0, 0, *[1] * 9]})
    model = c3g.RuleModel.parse("label(1) :- x > 9, fixed = 1.  otherwise(0).")
    batch = c3g.Explainer(model, rows, immutable="fixed").counterfactuals(rows, 1)
    clock = itertools.count()  # each text takes a second
    monkeypatch.setattr(report_rows, "time", SimpleNamespace(monotonic=lambda: next(clock)))
    page = Page(batch.to_html(time_limit=9.5))
    assert page.column("plan") == ["", "", "", *map(str, batch[3:])]
    assert set(page.column("reasons")) == {""}


def test_without_time_rows_keep_their_changes_and_the_page_says_so(no_pictures):
    html = answers().to_html(time_limit=0)
    assert Page(html).column("plan") == [""] * 5 and Page(html).column("changes")[4]
    assert "the plan for 5 and the reasons for 5 of the rows" in html
    assert "Time ran out" not in answers().to_html()


def test_a_black_box_has_plans_and_no_reasons(no_pictures):
    box = c3g.Explainer(lambda rows: rows["balance"] >= 600, PEOPLE[["balance"]])
    page = Page(box.counterfactuals(PEOPLE[["balance"]], True).to_html())
    assert "Raise balance from 400 to 600" in page.column("plan")[0]
    assert "black box" in page.column("reasons")[0]


def test_keyword_declarations_are_listed(no_pictures):
    given = c3g.Explainer(c3g.RuleModel.parse(MODEL), PEOPLE, immutable="job", ranges={"score": (300, 850.5)})
    html = given.counterfactuals(PEOPLE).to_html()
    assert "immutable(job)." in html and "range(score, 300, 850.5)." in html


def test_columns_keeps_other_values_out(no_pictures):
    batch = answers(PEOPLE.assign(name="Ada Secret", tags=[[1]] * 5))
    assert "Ada Secret" in batch.to_html() and "Ada Secret" not in batch.to_html(columns=["debt"])


def test_users_text_stays_text(no_pictures):
    odd, rows = odd_cohort()
    batch = odd.counterfactuals(rows)
    html = batch.to_html(by="$g$", title=ODD)
    for page in map(Page, (html, batch._repr_html_(), batch[0]._repr_html_())):
        assert ODD in page.texts
        assert not {"img", "i"} & {tag for tag, _ in page.tags}
    assert Page(html).column("label") == list(rows.index)
    assert [tag for tag, _ in Page(html).tags].count("script") == 2


def test_without_matplotlib_for_no_rows_and_for_semifactuals(no_pictures):
    html = answers(PEOPLE.iloc[:0]).to_html(by="town")
    assert "pictures are left out" in html and Page(html).column("plan") == []
    batch = explainer().semifactuals(PEOPLE, maximize="debt")
    assert Page(batch.to_html()).column("plan") == [str(answer) for answer in batch]


def test_a_failed_write_leaves_the_old_file(no_pictures, tmp_path, monkeypatch):
    path = tmp_path / "r.html"
    path.write_text("old")

    def fill_the_disk(_):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr("os.fsync", fill_the_disk)
    with pytest.raises(c3g.C3GError, match="No space left"):
        answers().to_html(path)
    assert [each.read_text() for each in tmp_path.iterdir()] == ["old"]


@pytest.mark.parametrize(
    "options", [{"by": "twon"}, {"columns": ["twon"]}, {"time_limit": -1}, {"reference": "yes"}, {"path": 3}]
)
def test_bad_options_are_named(no_pictures, options):
    with pytest.raises(c3g.C3GError, match=f"`{next(iter(options))}`"):
        answers().to_html(**options)


USE = """<script>
const seen = [];
const look = () => seen.push([...document.querySelectorAll(".person button")].map((b) => b.textContent));
const enter = (id, value) => { byId(id).value = value; byId(id).dispatchEvent(new Event("input")); look(); };
look(); byId("next").click(); look();
enter("search", "town=b clerk"); enter("order", "-1"); enter("search", "1,000"); enter("search", "row=3");
seen.push(document.querySelectorAll(".details pre")[1].textContent);
byId("search").value = ""; enter("status", "infeasible");
document.title = JSON.stringify(seen);
</script>"""


@pytest.mark.skipif(not BROWSER, reason="needs Chromium or Chrome")
def test_search_order_and_pages_in_a_browser(no_pictures, tmp_path):
    batch = answers(pd.concat([PEOPLE] * 6, ignore_index=True))

    def shown(html):
        (tmp_path / "r.html").write_text(html, "utf-8")
        options = ["--headless", "--no-sandbox", "--disable-background-networking", "--dump-dom"]
        command = [BROWSER, *options, f"--user-data-dir={tmp_path}/profile", (tmp_path / "r.html").as_uri()]
        return subprocess.run(command, capture_output=True, encoding="utf-8", check=True, timeout=120).stdout

    html = batch.to_html()
    assert shown(html).count('<tr class="person">') == 25
    # The page's policy lets only its own script run, so the copy that we drive goes without one.
    driven = shown(re.sub("<meta http-equiv.*", "", html) + USE)
    first, second, found, ordered, rich, one, plan, stuck = json.loads(
        unescape(re.search("<title>(.*)</title>", driven)[1])
    )
    assert first + second == [str(row) for row in range(30)]
    assert found == [str(row) for row in range(30) if row % 5 in (2, 3)]
    assert ordered == found[1::2] + found[::2] and stuck == found[::2]
    assert rich == [str(row) for row in range(4, 30, 5)]
    assert (one, plan) == (["3"], str(batch[3]))
