import cpg


def learn(task, rows, **options):
    return cpg.learn(task.grammar, rows, semantics=task.semantics, **options)


def answer(model, sentence):
    try:
        return model.translate(sentence)
    except cpg.UnsettledError:
        return None
