package weirtest;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.gson.Gson;
import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpServer;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.util.Map;
import java.util.concurrent.Executors;

/** The calls by which weirtest watches and rescales the job; see docs/processors.md. */
final class ControlPort {
  private static final Gson JSON = new Gson();

  record Scale(int parallelism) {}

  static void serve(Application application, Settings settings) throws IOException {
    var address = new InetSocketAddress(settings.text("job.control.host"), settings.number("job.control.port"));
    var server = HttpServer.create(address, 0);
    server.setExecutor(Executors.newCachedThreadPool());
    server.createContext("/", exchange -> {
      try {
        reply(exchange, 200, JSON.toJson(answer(application, exchange)));
      } catch (Exception error) {
        reply(exchange, 503, error.toString());
      }
    });
    server.start();
  }

  private static Object answer(Application application, HttpExchange exchange) throws Exception {
    String call = exchange.getRequestMethod() + " " + exchange.getRequestURI().getPath();
    return switch (call) {
      case "GET /ready" -> {
        if (application.checkpoints.anyCompleted()) yield true;
        throw new IllegalStateException("no checkpoint has completed yet");
      }
      case "GET /checkpoints" -> application.checkpoints.takeNew();
      case "GET /parallelism" -> new Scale(application.parallelism());
      case "POST /parallelism" -> {
        Scale scale = JSON.fromJson(new String(exchange.getRequestBody().readAllBytes(), UTF_8), Scale.class);
        yield Map.of("savepoint", application.rescale(scale.parallelism()));
      }
      default -> throw new IllegalArgumentException("there is no call " + call);
    };
  }

  private static void reply(HttpExchange exchange, int status, String text) throws IOException {
    try (exchange) {
      byte[] body = text.getBytes(UTF_8);
      exchange.sendResponseHeaders(status, body.length);
      exchange.getResponseBody().write(body);
    }
  }
}
