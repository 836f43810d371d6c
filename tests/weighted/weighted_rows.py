"""A small language of orders to a home, in varied wording, with outputs in three notations."""

import json
from random import Random

ROOMS = ["kitchen", "hall", "study", "living room", "attic", "garage", "porch", "guest room"]
_OPENINGS = ["", "please", "could you", "now", "i want you to"]
_VERBS = {"on": ["turn on", "start"], "off": ["turn off", "stop"], "level": ["set", "put"]}
_DEVICES = {"lamp": ["light", "lights"], "blower": ["fan", "fans"]}


def order(random):
    intent, device = random.choice(list(_VERBS)), random.choice(list(_DEVICES))
    slots, phrases = {"device": device}, []
    if random.random() < 0.7:
        slots["room"] = random.choice(ROOMS)
        phrases.append(f"in the {slots['room']}")
    if intent == "level":
        slots["value"] = random.randrange(100)
        phrases.append(f"to {slots['value']}")
    random.shuffle(phrases)
    words = [random.choice(_OPENINGS), random.choice(_VERBS[intent]), "the"]
    return " ".join([*words, random.choice(_DEVICES[device]), *phrases]).strip(), intent, slots


def written(notation, intent, slots):
    if notation == "json":
        return json.dumps({"intent": intent, "slots": slots})
    values = {key: f"'{value}'" if key == "room" else value for key, value in slots.items()}
    if notation == "calls":
        return f"{intent}({', '.join(f'{key}={value}' for key, value in values.items())})"
    return f"({intent} (and {' '.join(f'({key} {value})' for key, value in values.items())}))"


def orders(size, notation="json", seed=0):
    random = Random(seed)
    rows = [order(random) for _ in range(size)]
    return [(sentence, written(notation, intent, slots)) for sentence, intent, slots in rows]
