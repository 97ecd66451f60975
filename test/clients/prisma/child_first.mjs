// Makes a photo and its user in one nested write, and prints their IDs.
import { PrismaPg } from '@prisma/adapter-pg';
import { PrismaClient } from './generated/client.mts';

const prisma = new PrismaClient({ adapter: new PrismaPg({}) });
const photo = await prisma.photo.create({ data: { caption: 'first', user: { create: { name: 'one' } } } });

console.log(`${photo.userId} ${photo.id}`);
await prisma.$disconnect();
