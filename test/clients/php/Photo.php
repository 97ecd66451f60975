<?php

namespace Gallery;

use Doctrine\ORM\Mapping as ORM;

#[ORM\Entity, ORM\Table(name: 'photos')]
class Photo extends Row
{
    #[ORM\ManyToOne(targetEntity: User::class, inversedBy: 'photos')]
    #[ORM\JoinColumn(options: ['default' => null])]
    public User $user;

    #[ORM\Column(type: 'text')]
    public string $caption;
}
