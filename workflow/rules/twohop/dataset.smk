# From a graph or a file to chains and questions.


from recallscope.twohop.bridge.tables import RESERVE
from recallscope.twohop.data.tables import (
    ATTRITION,
    CANDIDATE_TABLES,
    CHAINS,
    CLOZES,
    FACTS,
    FILE_ROWS,
    QUESTIONS,
    SOURCE_ROWS,
    WRITING,
)

GRAPH = S.graph or str(ROOT / "config" / "demo" / "graph.ttl")
CANDIDATE_FILES = {name: out(table) for name, table in CANDIDATE_TABLES.items()}
ASSISTANT_WRITES = S.dataset.questions.writer != "template"
WORDING_FILES = ["relations", "plain_relations", *["questions"] * ASSISTANT_WRITES]
SKIPPED_CHECKS = sorted(set(S.dataset.skip_checks))
TOKENS_PER_WRITTEN_CHAIN = 2000

if ASSISTANT_WRITES and S.assistant.kind == "none":
    sys.exit("The settings cannot be used:\n  dataset.questions.writer: it needs an assistant.kind")


if S.chains:

    rule read_chains:
        input:
            file=S.chains,
        output:
            **CANDIDATE_FILES,
            file_rows=out(FILE_ROWS),
        log:
            log_file("read_chains"),
        benchmark:
            benchmark_file("read_chains")
        priority: EARLY
        localrule: True
        conda:
            ENVIRONMENT
        params:
            settings=use(version=1, chains=S.chains, columns=S.dataset.columns, skip_checks=SKIPPED_CHECKS),
        script:
            f"{PACKAGE}/twohop/data/scripts/read_chains.py"

else:

    rule find_chains:
        input:
            graph=local_files(GRAPH),
            qrank=local_files(S.dataset.popularity.qrank),
        output:
            **CANDIDATE_FILES,
        log:
            log_file("find_chains"),
        benchmark:
            benchmark_file("find_chains")
        priority: EARLY
        localrule: True
        conda:
            ENVIRONMENT
        params:
            settings=use(
                version=1,
                graph=S.graph,
                relations=sorted(S.dataset.relations),
                popularity=S.dataset.popularity,
                skip_checks=SKIPPED_CHECKS,
                seed=S.seed,
            ),
        script:
            f"{PACKAGE}/twohop/data/scripts/find_chains.py"


rule write_questions:
    input:
        **CANDIDATE_FILES,
        file_rows=out(FILE_ROWS) if S.chains else [],
        templates=local_files(S.dataset.questions.templates),
        wordings=[ROOT / "config" / "prompts" / f"{name}.yaml" for name in WORDING_FILES],
        assistant=ASSISTANT_PIN if ASSISTANT_WRITES else [],
    output:
        chains=out(CHAINS),
        facts=out(FACTS),
        questions=out(QUESTIONS),
        clozes=out(CLOZES),
        writing=out(WRITING),
        source_rows=out(SOURCE_ROWS),
        attrition=out(ATTRITION),
    log:
        log_file("write_questions"),
    benchmark:
        benchmark_file("write_questions")
    priority: EARLY
    localrule: ASSISTANT_ON_SUBMIT_HOST or not ASSISTANT_WRITES
    conda:
        ENVIRONMENT
    threads: ASSISTANT_THREADS if ASSISTANT_WRITES else 1
    resources:
        **(assistant_resources(TOKENS_PER_WRITTEN_CHAIN * S.dataset.size) if ASSISTANT_WRITES else {}),
    params:
        settings=use(
            version=1,
            size=None if S.chains else S.dataset.size,
            questions=S.dataset.questions,
            prompts={name: WORDING[name] for name in ("language", "cloze")},
            skip_checks=SKIPPED_CHECKS,
            assistant=ASSISTANT if ASSISTANT_WRITES else {"kind": "none"},
        ),
    script:
        f"{PACKAGE}/twohop/data/scripts/write_questions.py"


rule write_reserve:
    input:
        **CANDIDATE_FILES,
        chains=out(CHAINS),
        templates=rules.write_questions.input.templates,
        wordings=rules.write_questions.input.wordings,
        assistant=rules.write_questions.input.assistant,
    output:
        **by_name(*RESERVE),
    log:
        log_file("write_reserve"),
    benchmark:
        benchmark_file("write_reserve")
    localrule: ASSISTANT_ON_SUBMIT_HOST or not ASSISTANT_WRITES
    conda:
        ENVIRONMENT
    threads: ASSISTANT_THREADS if ASSISTANT_WRITES else 1
    resources:
        **(assistant_resources(TOKENS_PER_WRITTEN_CHAIN * S.dataset.size) if ASSISTANT_WRITES else {}),
    params:
        settings=use(**rules.write_questions.params.settings, answers=TWOHOP.bridge.reserve),
    script:
        f"{PACKAGE}/twohop/bridge/scripts/write_reserve.py"


rule summarise_dataset:
    input:
        **CANDIDATE_FILES,
        chains=out(CHAINS),
        attrition=out(ATTRITION),
    output:
        **tables_of("dataset"),
        figures=figures_of("dataset"),
    log:
        log_file("summarise_dataset"),
    benchmark:
        benchmark_file("summarise_dataset")
    localrule: True
    conda:
        ENVIRONMENT
    params:
        settings=use(version=1),
    script:
        f"{PACKAGE}/twohop/data/scripts/summarise_dataset.py"
