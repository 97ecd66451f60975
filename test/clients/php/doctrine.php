<?php

// Prints the photos as Doctrine inserted them, and as it reads them through their user.

$manager = require 'manager.php';
$manager->persist($user = new Gallery\User());
for ($n = 0; $n < 2000; $n++) {
    $inserted[] = $photo = new Gallery\Photo();
    $photo->user = $user;
    $photo->caption = "photo $n";
    $manager->persist($photo);
}
$manager->flush();
$manager->clear();

$user = $manager->createQuery('SELECT u, p FROM Gallery\User u JOIN u.photos p')->getSingleResult();
foreach ([...$inserted, ...$user->photos] as $photo) {
    echo "{$photo->user->id} $photo->id $photo->caption\n";
}
