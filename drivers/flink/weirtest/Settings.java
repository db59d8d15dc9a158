package weirtest;

import java.util.Map;
import java.util.Objects;
import java.util.Properties;
import org.apache.flink.configuration.GlobalConfiguration;

/** The config.yaml that system.yaml renders. */
record Settings(Map<String, String> values) {
  static Settings load() {
    return new Settings(GlobalConfiguration.loadConfiguration(".").toMap());
  }

  String text(String key) {
    return Objects.requireNonNull(values.get(key), key + " is not set");
  }

  int number(String key) {
    return Integer.parseInt(text(key));
  }

  boolean isOn(String key) {
    return switch (text(key)) {
      case "true" -> true;
      case "false" -> false;
      default -> throw new IllegalArgumentException(key + " must be true or false");
    };
  }

  Properties under(String prefix) {
    var properties = new Properties();
    values.forEach((key, value) -> {
      if (key.startsWith(prefix)) properties.put(key.substring(prefix.length()), value);
    });
    return properties;
  }
}
