// Makes a photo before its user is saved, saves both in the way that the argument names, and prints their IDs.
import source from './source.mjs';

const { manager } = await source.initialize();
const user = manager.create('users', { name: 'one' });
const photo = manager.create('photos', { caption: 'first' });
photo.user = user;

if (process.argv[2] === 'parent') await manager.save('users', user);
await manager.save('photos', photo);

console.log(user.id, photo.id);
await source.destroy();
