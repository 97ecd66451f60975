import java.util.Map;
import javax.persistence.EntityManager;
import javax.persistence.Persistence;

/** Persists a photo before its user, in the unit that the second argument names, and prints their IDs. */
public final class ChildFirst {
    public static void main(String[] arguments) {
        EntityManager manager = Persistence
            .createEntityManagerFactory(arguments[1], Map.of("javax.persistence.jdbc.url", arguments[0]))
            .createEntityManager();
        Jpa.Photo photo = new Jpa.Photo();
        photo.user = new Jpa.User();
        photo.caption = "first";

        manager.getTransaction().begin();
        manager.persist(photo);
        manager.persist(photo.user);
        manager.getTransaction().commit();
        System.out.println(photo.user.id + " " + photo.id);
    }
}
