"""How far the judge agrees with labels, for a terminal."""

from collections.abc import Iterator

from tooltape.evals.grading.judge.agreement import Agreement


def agreement_lines(agreement: Agreement) -> Iterator[str]:
    answered = agreement.labels - len(agreement.errors)
    yield f"{agreement.model} judged {answered} of {agreement.labels} labels"
    for name, figure in (
        ("accuracy", agreement.accuracy),
        ("Cohen's kappa", agreement.kappa),
        ("self-agreement", agreement.self_agreement),
    ):
        yield f"{name:<15} {'undefined' if figure is None else f'{figure:.3f}'}"
    yield ""
    yield f"{'':<15} judged pass  judged fail"
    for label, row in agreement.confusion.items():
        yield f"{f'labelled {label}':<15} {row['pass']:>11}  {row['fail']:>11}"
    for title, results in (
        ("Disagreements", agreement.disagreements),
        ("Changed between repeats", agreement.unstable),
        ("No verdict", agreement.errors),
    ):
        yield from ("", title) if results else ()
        for result in results:
            judged = f", judged {' '.join(result.verdicts)}" if result.verdicts else ""
            yield f"  {result.id}: labelled {result.label}{judged}: {result.reason}"
