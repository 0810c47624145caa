import io.debezium.engine.DebeziumEngine;
import io.debezium.engine.format.Json;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.Properties;

/** Runs Debezium with the properties in a file, and appends each topic's events to a file of that name. */
public class EventFiles {
  public static void main(String[] arguments) throws IOException {
    Properties properties = new Properties();
    properties.load(Files.newBufferedReader(Path.of(arguments[0])));
    DebeziumEngine.create(Json.class).using(properties).notifying(event -> {
      try {
        Files.writeString(Path.of(event.destination() + ".jsonl"), event.key() + "\t" + event.value() + "\n",
            StandardOpenOption.CREATE, StandardOpenOption.APPEND);
      } catch (IOException error) {
        throw new UncheckedIOException(error);
      }
    }).build().run();
  }
}
