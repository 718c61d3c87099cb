"""Builds a bonus, with its memory and its parts, from their sections."""

from dataclasses import replace

from rrm.bonuses.base import Bonus, BonusContext
from rrm.config.errors import ObjectionError, UserError
from rrm.config.registry import BUILT_IN, load_section
from rrm.config.run import Section, parts_of, without_parts


def build_bonus(section: Section, memory: Section | None, context: BonusContext) -> Bonus:
    bonus_class, options = load_section("bonus", without_parts(section))
    name, parts = f"bonus '{section['name']}'", parts_of(section)
    memory = memory or bonus_class.default_memory
    if bonus_class.needs_memory and not memory:
        raise UserError(f"{name} needs a memory: {', '.join(BUILT_IN['memory'])}.")
    if memory and not bonus_class.needs_memory:
        cure = "Give it to a part" if parts else "Remove the memory, or use rnd or cfn"
        raise UserError(f"{name} reads no memory. {cure}.")
    if bonus_class.needs_parts and len(parts) < 2:
        raise UserError(f"{name} needs two parts or more, as in `of: {{a: icm, b: counts}}`.")
    if parts and not bonus_class.needs_parts:
        raise UserError(f"{name} has no parts. Remove `of`, or use product or sum.")
    built = {label: build_bonus(*part, context) for label, part in parts.items()}
    if memory:
        memory_class, memory_options = load_section("memory", memory)
        context = replace(context, memory=memory_class(memory_options))
    bonus: Bonus = bonus_class(options, replace(context, parts=built))
    if problem := bonus.objection():
        raise ObjectionError(problem)
    return bonus
