"""An evaluation as a page that needs no script and no network."""

from __future__ import annotations

from html import escape

from credent.evaluation import report
from credent.evaluation.results import Figures
from credent.language.writing import short_name
from credent.pages import render_page


class Evaluated(Figures):
    """What `evaluate` gives."""

    def as_html(self) -> str:
        values = {"found": self, "name": short_name(self.name), "report": report}
        return render_page("credent.evaluation", "page", (), **values)

    def _repr_html_(self) -> str:
        """In a frame, so that its styles and the notebook's stay apart."""
        frame = 'sandbox title="Evaluation" style="width: 100%; height: 40rem; border: 0"'
        return f'<iframe {frame} srcdoc="{escape(self.as_html())}"></iframe>'
