<?php

// Prints the photos as PDO inserted them, and as it reads them through their user.
// The argument says how it learns a photo's ID.

$pdo = new PDO('pgsql:');
$pdo->beginTransaction();
$userId = $pdo->query("INSERT INTO users (name) VALUES ('one') RETURNING id")->fetchColumn();

$insert = $pdo->prepare('INSERT INTO photos (user_id, caption) VALUES (?, ?) RETURNING id');
for ($n = 0; $n < 2000; $n++) {
    $insert->execute([$userId, "photo $n"]);
    $id = match ($argv[1]) {
        'returning' => $insert->fetchColumn(),
        'lastval' => $pdo->lastInsertId(),
        'currval' => $pdo->lastInsertId('photos_last_id'),
    };
    echo "$userId $id photo $n\n";
}
$pdo->commit();

$join = 'SELECT u.id, p.id, caption FROM users u JOIN photos p ON user_id = u.id ORDER BY p.id';
foreach ($pdo->query($join, PDO::FETCH_NUM) as $row) {
    echo implode(' ', $row), "\n";
}
