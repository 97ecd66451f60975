import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import javax.persistence.Entity;
import javax.persistence.EntityManager;
import javax.persistence.GeneratedValue;
import javax.persistence.GenerationType;
import javax.persistence.Id;
import javax.persistence.ManyToOne;
import javax.persistence.OneToMany;
import javax.persistence.OrderBy;
import javax.persistence.Persistence;

/** Prints the photos as EclipseLink inserted them, and as it reads them through their user. */
public final class Jpa {
    @Entity(name = "users")
    public static class User {
        @Id @GeneratedValue(strategy = GenerationType.IDENTITY)
        Long id;
        String name = "one";
        @OneToMany(mappedBy = "user") @OrderBy("id")
        List<Photo> photos = new ArrayList<>();
    }

    @Entity(name = "photos")
    public static class Photo {
        @Id @GeneratedValue(strategy = GenerationType.IDENTITY)
        Long id;
        @ManyToOne
        User user;
        String caption;
    }

    public static void main(String[] arguments) {
        EntityManager manager = Persistence
            .createEntityManagerFactory("gallery", Map.of("javax.persistence.jdbc.url", arguments[0]))
            .createEntityManager();
        User user = new User();

        manager.getTransaction().begin();
        manager.persist(user);
        for (int n = 0; n < 2000; n++) {
            Photo photo = new Photo();
            photo.user = user;
            photo.caption = "photo " + n;
            user.photos.add(photo);
            manager.persist(photo);
        }
        manager.getTransaction().commit();

        // EclipseLink inserts in an order of its own.
        user.photos.sort((a, b) -> a.id.compareTo(b.id));
        print(user);
        manager.clear();
        print(manager.find(User.class, user.id));
    }

    private static void print(User user) {
        for (Photo photo : user.photos) {
            System.out.println(user.id + " " + photo.id + " " + photo.caption);
        }
    }
}
