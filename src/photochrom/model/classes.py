"""The kinds of object that MMC lists: COCO's 80, and some that matter in photos of people."""

CLASSES = tuple(
    name.replace("_", " ")
    for name in """
    person bicycle car motorcycle airplane bus train truck boat traffic_light fire_hydrant stop_sign
    parking_meter bench bird cat dog horse sheep cow elephant bear zebra giraffe backpack umbrella
    handbag tie suitcase frisbee skis snowboard ball kite baseball_bat baseball_glove skateboard
    surfboard tennis_racket bottle wine_glass cup fork knife spoon bowl banana apple sandwich
    orange_fruit broccoli carrot hot_dog pizza donut cake chair couch potted_plant bed table toilet
    television laptop computer_mouse remote_control keyboard cell_phone microwave oven toaster sink
    refrigerator book clock vase scissors teddy_bear hair_dryer toothbrush
    face hand hat coat shirt dress trousers flower flag house""".split()
)
COCO_CLASSES = CLASSES[:80]
