# The user's own experiments. They come last, so that Snakemake reports a taken rule name in their file.


from recallscope.errors import suggest
from recallscope.experiment import built_in
from recallscope.registry import declarations


def own_experiment(**defaults):
    """For a user's rules.smk: the names in its experiment.py, and its `settings` over these defaults."""
    given = S.experiments[own_folder]
    for key in (key for key in given if key not in defaults):
        sys.exit(f"experiments.{own_folder}.{key}: there is no such setting. {suggest(key, defaults)}")
    return SimpleNamespace(**declarations(Path(own_folder).resolve()) | {"settings": defaults | given})


def check_names(before):
    """All rule files share one namespace, and a replaced name would silently change the built-in rules."""
    for name, value in before.items():
        if (name.isupper() or callable(value)) and name[0] != "_" and globals()[name] is not value:
            sys.exit(f"{own_folder}/rules.smk: another rule file has '{name}' already. Choose another name.")


def check_made(experiment):
    wanted = {file: f"the experiment '{experiment.name}' declares" for file in made_by(experiment.name)}
    for claim in experiment.claims:
        for table in claim.tables:
            wanted |= dict.fromkeys(study_files(claim.study, table), f"the claim '{claim.name}' reads")
    for file, why in wanted.items():
        if not any(each.is_producer(file) for each in workflow.rules):
            sys.exit(f"No rule makes {file}, which {why}. Add one to {experiment.folder / 'rules.smk'}.")


for own_folder in S.experiments:
    names_before = dict(globals())

    include: Path(own_folder, "rules.smk").resolve()

    check_names(names_before)


for each in OWN:
    check_made(each)
