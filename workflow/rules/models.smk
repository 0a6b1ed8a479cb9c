# Downloading models, once, on the submit host.


from recallscope.services.model_sources import check_still_there, local_folders, local_revision
from recallscope.tables.models import MODEL_PIN

with stop_on_error():
    for pinned_label in MODELS if workflow.is_main_process else []:
        check_still_there(MODELS[pinned_label], Path(out(MODEL_PIN).format(model=pinned_label)))


rule fetch_model:
    input:
        delta=lambda w: local_files(MODELS[w.model].delta),
    output:
        pin=out(MODEL_PIN),
    log:
        log_file("fetch_model/{model}"),
    benchmark:
        benchmark_file("fetch_model/{model}")
    priority: EARLY
    localrule: True
    conda:
        ENVIRONMENT
    params:
        settings=lambda w: use(
            model=MODELS[w.model].model_dump(exclude={"billions"}),
            files=local_revision(MODELS[w.model]),
            # The pin holds absolute paths, which in a copied project would lead to the original's weights.
            folders=local_folders(MODELS[w.model]),
        ),
    script:
        f"{PACKAGE}/services/scripts/fetch_model.py"
