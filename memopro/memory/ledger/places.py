"""The places where a matter can be acted on, and what else people and vision models call them."""

from functools import cache

from memopro.models.text.line_reader import PLACES
from memopro.text.words import stems

__all__ = ["OTHER_NAMES", "PLACES", "ROOMS", "place_named", "preposition", "rooms_named"]

OTHER_NAMES = {
    "supermarket": "shop, store, grocery store, grocery shop, grocery, grocer, greengrocer, market, corner shop, "
    "convenience store, food store, food shop, hypermarket, superstore, minimart, supermarket aisle, grocery aisle",
    "pharmacy": "chemist, chemist's shop, drugstore, drug store, medical store, dispensary, pharmacy counter",
    "post office": "postal counter, post office counter, parcel shop, courier office, sorting office",
    "library": "public library, library desk",
    "hardware store": "hardware shop, DIY store, DIY shop, ironmonger, home improvement store, builders' merchant",
    "bank": "bank branch, bank counter, building society, credit union, ATM, cash machine, cashpoint",
    "petrol station": "gas station, filling station, service station, fuel station, petrol pump, gas pump, forecourt",
    "pet shop": "pet store, pet supply store",
    "dry cleaner": "dry cleaning shop, launderette, laundromat",
    "gym": "gymnasium, fitness centre, fitness center, leisure centre, sports centre, health club",
    "office": "workplace, work, meeting room, conference room, open-plan office",
    "car": "car interior, automobile, driver's seat",
    "front door": "doorway, doorstep, entrance, entryway, entrance hall, hallway, porch",
    "bakery": "baker, baker's shop, bread shop, cake shop, patisserie",
    "garden centre": "garden center, plant nursery, garden store, plant shop",
    "clothes shop": "clothes store, clothing store, clothing shop, boutique, department store",
    "shoe shop": "shoe store, footwear store, cobbler, shoe repair shop",
    "electronics shop": "electronics store, computer shop, computer store, phone shop, phone store, electrical shop",
    "stationery shop": "stationery store, stationer, office supply store, card shop",
    "bookshop": "book shop, bookstore, book store",
    "florist": "flower shop, flower store, flower stall",
    "doctor's surgery": "doctor, doctor's office, surgery, GP, GP surgery, clinic, health centre, medical centre",
    "dentist": "dentist's office, dental surgery, dental clinic, dental office, dental practice",
    "optician": "optometrist, optical shop, eyewear store, glasses shop",
    "vet": "veterinarian, veterinary clinic, veterinary surgery, vet's office, animal hospital",
    "school": "school gate, schoolyard, school office, primary school, elementary school, kindergarten",
    "recycling centre": "recycling center, recycling point, bottle bank, rubbish tip, dump",
    "charity shop": "thrift store, thrift shop, op shop, second-hand shop, donation centre, donation center",
    "bike shop": "bike store, bicycle shop, bicycle store, cycle shop",
    "car repair shop": "auto repair shop, auto shop, mechanic, car workshop, body shop, tyre shop, tire shop",
    "hairdresser": "hair salon, salon, barber, barbershop, barber shop",
    "cafe": "café, coffee shop, coffeehouse, cafeteria, tea room",
    "train station": "railway station, station, railway platform, train platform, metro station, subway station",
    "kitchen": "kitchenette",
    "bathroom": "washroom, restroom, shower room",
    "bedroom": "",
    "garage": "carport",
    "garden": "yard, backyard, back yard, back garden, front garden",
    "living room": "lounge, sitting room, front room",
    "laundry room": "utility room",
    "workshop": "",
    "park": "playground",
    "beach": "seaside",
    "restaurant": "pub",
    "art gallery": "gallery, museum, exhibition",
    "cinema": "theatre, theater, movie theater",
    "church": "temple, mosque, synagogue",
    "shopping centre": "shopping center, mall, shopping mall",
    "airport": "airport terminal",
    "bus": "",
    "hospital": "hospital ward",
    "sports ground": "stadium, sports field, playing field",
    "swimming pool": "swimming baths",
}
ROOMS = ("kitchen", "bathroom", "bedroom", "garage", "garden", "living room", "laundry room", "workshop")


def preposition(place: str) -> str:
    """One is at the pharmacy, but in the kitchen."""
    return "on" if place == "bus" else "in" if place in (*ROOMS, "car") else "at"


def rooms_named(text: str) -> list[str]:
    """The parts of a home that a note names. A shop can be inferred, but a chore waits for its thing."""
    said = stems(text)
    named = {_by_stems().get(tuple(said[at : at + length])) for at in range(len(said)) for length in (1, 2)}
    return [room for room in ROOMS if room in named]


def place_named(name: str) -> str | None:
    """The place that this is a name of, if any. "The chemist's" is the pharmacy, and a kitchen knife is no place."""
    return _by_stems().get(tuple(stems(name)))


@cache
def _by_stems() -> dict[tuple[str, ...], str]:
    return {
        tuple(stems(name)): place for place in PLACES for name in (place, *filter(None, OTHER_NAMES[place].split(", ")))
    }
