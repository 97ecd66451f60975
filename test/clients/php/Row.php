<?php

namespace Gallery;

use Doctrine\ORM\Mapping as ORM;

#[ORM\MappedSuperclass]
abstract class Row
{
    #[ORM\Id, ORM\Column(type: 'bigint', options: ['default' => 'next_id()'])]
    #[ORM\GeneratedValue(strategy: 'CUSTOM'), ORM\CustomIdGenerator(class: SnowflakeGenerator::class)]
    public ?string $id = null;
}
