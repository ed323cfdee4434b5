"""The page of a trial's folder."""

from tooltape.errors import TooltapeError
from tooltape.evals.results import store
from tooltape.report.html.trials import ShownTrial, render_trial
from tooltape.web.viewer.eval_headline import folder_of
from tooltape.web.viewer.trace_view import trace_page
from tooltape.web.viewer.view import View


def page(view: View) -> str:
    folder = folder_of(view.path)
    try:
        trial = store.load_trial(folder)
    except (TooltapeError, OSError) as error:
        if not (folder / store.TRACE).is_file():
            raise
        return trace_page(view, folder / store.TRACE, f"this trial's grade: {error}")
    said = _instructions(trial)
    in_eval = view.link_to(
        folder.parent.parent, case=trial.record.case_id, trial=trial.record.trial
    )
    shown = ShownTrial(trial, {}, folder.name, messages=said or ())
    body = render_trial(shown, "", view.links, view.words)
    return view.render("lone_trial.html", trial=trial, body=body, in_eval=said and in_eval)


def _instructions(trial: store.Trial) -> list[str] | None:
    """From the eval around it, if there is one within reach."""
    try:
        plan = store.read_json(trial.folder.parent.parent / store.MANIFEST, store.Manifest).value
    except (TooltapeError, OSError):
        return None
    for planned in plan.cases:
        if planned.id == trial.record.case_id:
            turns = planned.case.get("turns", [])
            later = turns if isinstance(turns, list) else [turns]
            return [str(text) for text in (planned.case.get("instruction", ""), *later)]
    return None
