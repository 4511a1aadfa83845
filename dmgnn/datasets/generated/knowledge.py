"""What generated questions know beyond a graph: categories of things and kinds of attribute.

The lists are model-written, for everyday photographs. Labels outside them still get questions of
every other sort.
"""

from __future__ import annotations


def _lists(**texts: str) -> dict[str, list[str]]:
    return {
        name.replace("_", " "): [" ".join(label.split()) for label in text.split(",")]
        for name, text in texts.items()
    }


CATEGORIES = _lists(
    person="""man, woman, boy, girl, child, person, lady, guy, player, skier, surfer, skateboarder,
        skater, snowboarder, catcher, batter, pitcher, umpire, spectator, baby, toddler, driver,
        biker, cyclist, passenger, pedestrian, policeman, officer, pilot, chef, worker, soldier,
        student, tourist, customer, athlete, coach, swimmer, gentleman, mother, photographer,
        soccer player, baseball player, bus driver, employee, visitor, jockey, couple, crowd""",
    animal="""dog, cat, horse, cow, sheep, zebra, giraffe, elephant, bear, bird, duck, goat, lamb,
        bull, calf, seagull, pigeon, goose, parrot, flamingo, polar bear, lion, monkey, donkey,
        puppy, kitten, frog, butterfly, deer, antelope, swan, owl, eagle, pig, rabbit, ostrich,
        panda, rhino, tiger, camel, alpaca, bison, moose, squirrel, penguin, peacock, turtle""",
    furniture="""chair, table, bed, desk, couch, sofa, cabinet, drawer, shelf, coffee table,
        bookcase, bookshelf, nightstand, dresser, armchair, cupboard, ottoman, side table,
        end table, dining table, computer desk, office chair, entertainment center, tv stand,
        closet, wardrobe""",
    clothing="""shirt, t-shirt, hat, cap, coat, jacket, pants, jeans, shorts, skirt, dress, suit,
        uniform, outfit, sock, glove, jersey, apron, sweater, sweatshirt, vest, scarf, blouse,
        wetsuit, snowsuit, tank top, dress shirt, polo shirt, robe, gown, blazer, cowboy hat,
        leggings, jumpsuit, bikini, swimsuit, snow pants, undershirt, costume, bandana""",
    vehicle="""car, bus, truck, train, van, taxi, suv, trailer, locomotive, train car, tractor,
        carriage, minivan, jeep, fire truck, wagon, ambulance""",
    watercraft="boat, ship, sailboat, canoe, yacht",
    aircraft="airplane, jet, helicopter",
    device="""laptop, keyboard, monitor, screen, cell phone, computer mouse, phone, speaker,
        computer, television, headphones, remote control, computer monitor, controller, camera,
        console, wii controller, game controller, calculator, tablet, hair dryer, dvd player,
        printer, radio, microphone, ipod, charger, earphones, router, projector""",
    appliance="""oven, stove, refrigerator, dishwasher, coffee maker, cooker, blender, toaster,
        air conditioner, dryer, microwave, microwave oven, gas stove, washing machine""",
    vegetable="""carrot, pepper, tomato, broccoli, onion, celery, cabbage, cucumber, artichoke,
        lettuce, olive, pickle, herb, eggplant, cauliflower, potato, beet, spinach, parsley,
        basil, pea, bean, corn, garlic, squash, pumpkin, asparagus, zucchini, avocado""",
    fruit="""apple, banana, grape, strawberry, berry, cherry, pineapple, orange, raisin, pear,
        blueberry, raspberry, peach, melon, watermelon, mango, grapefruit, lime, kiwi""",
    meat="beef, pepperoni, ham, pork, chicken, bacon, sausage, steak",
    baked_good="donut, pastry, bread, bun, bagel, biscuit, muffin, croissant, cookie, toast",
    fast_food="pizza, hot dog, fries, burger, hamburger",
    dessert="cake, cupcake, pie, ice cream, brownie",
    sauce="ketchup, mustard, gravy, tomato sauce, mayonnaise, pesto",
    drink="coffee, beer, wine, juice, soda, tea, milk, coke",
    cooking_utensil="pan, pot, kettle, skillet, spatula, cutting board, tongs, whisk, grater",
    toy="teddy bear, stuffed animal, stuffed bear, doll, rubber duck",
    bag="backpack, purse, handbag, shopping bag, briefcase",
    sign="stop sign, street sign, traffic sign, parking sign",
    room="kitchen, bathroom, bedroom, living room, dining room, office",
    place="""field, street, ocean, beach, road, sidewalk, station, park, pavement, forest, city,
        skate park, zoo, runway, parking lot, airport, pasture, walkway, shore, lake, highway,
        path, stadium, river, yard, store, restaurant, market, lawn, garden, train station, sea,
        swimming pool, town, desert, porch, garage, patio, harbor, shop, tunnel, railroad, farm,
        backyard, hangar, restroom, museum, church, hallway, pond, classroom, cafe, library""",
)
CATEGORIES["food"] = [
    *_lists(
        food="""egg, rice, salad, mushroom, meat, cheese, sandwich, soup, pasta, noodle, macaroni,
            cereal, shrimp, nut, candy, chocolate, pancake, oatmeal, dessert, coconut, cracker"""
    )["food"],
    *(
        name
        for category in ("vegetable", "fruit", "meat", "baked good", "fast food", "dessert")
        for name in CATEGORIES[category]
    ),
]

# How a category is named as one thing, where its own name will not do.
COUNTABLE = {
    "furniture": ["piece of furniture", "item of furniture"],
    "clothing": ["item of clothing", "piece of clothing", "clothing item"],
}

NO_PLURAL = {*COUNTABLE, "person", "food", "fast food", "meat", "watercraft", "aircraft"}

ATTRIBUTE_KINDS = _lists(
    color="""red, blue, green, yellow, white, black, brown, gray, orange, pink, purple, silver,
        gold, tan, beige, blond, maroon, teal, khaki, light brown, light blue, dark brown,
        dark blue, cream colored, dark""",
    material="""wood, metal, plastic, glass, stone, leather, brick, concrete, paper, steel,
        stainless steel, ceramic, porcelain, cardboard, rubber, marble, denim, wicker, iron,
        chrome, granite, cloth, cotton, wool, aluminum, straw, cobblestone, asphalt""",
    shape="round, square, rectangular, triangular, octagonal",
    size="small, large, tiny, huge, little, giant",
    height="tall, short",
    length="long, short",
    brand="nike, adidas",
    pattern="striped, checkered, plaid, floral, dotted",
    activity="""standing, sitting, walking, lying, running, jumping, playing, eating, skiing,
        surfing, skateboarding, waiting, resting, talking, sleeping, swimming, flying, riding,
        crouching, kneeling, posing, drinking, reading, cooking, driving""",
    weather="cloudy, clear, overcast, sunny, cloudless, partly cloudy, foggy, stormy",
    location="indoors, outdoors",
)

OPPOSITES = {
    one: other
    for pair in _lists(
        pairs="""open closed, on off, wet dry, clean dirty, full empty, old young, thick thin,
            wide narrow, large small, long short, tall short, high low, happy sad, up down,
            bare leafy, cooked raw, smooth rough, calm choppy, hard soft, ripe unripe"""
    )["pairs"]
    for one, other in (pair.split(), pair.split()[::-1])
}
