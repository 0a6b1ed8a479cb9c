from recallscope.config.models import ModelSettings
from recallscope.job import start
from recallscope.services.model_sources import pin_model
from recallscope.tables.models import MODEL_PIN

with start() as job:
    pin = pin_model(job.wildcards.model, job.setting("model", ModelSettings))
    job.provenance["models"][pin["model"]] = {
        key: pin[key] for key in ("source", "revision", "dtype", "delta", "adapters")
    }
    job.write("pin", MODEL_PIN, [pin])
