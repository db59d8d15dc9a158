import { runTool } from "../hosts/tools.js";

/** The release of the broker and of the Java client, unless another is asked for. */
export const KAFKA_VERSION = "4.4.0";

/** Several JVMs share one machine and restart often, so a quick start matters more than peak speed. */
export const LIGHT_JVM = ["-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC", "-XX:-UsePerfData", "-Xshare:auto"];

/** With its distribution, since the bare tag moves to each new Ubuntu, and so to other basic tools. */
export const JAVA_IMAGE = "eclipse-temurin:21-jre-noble";

/** A logger that starts at once, for the slf4j that Kafka is built with, and the flags that date its lines. */
export const SIMPLE_LOGGER = {
  maven: "org.slf4j:slf4j-simple:1.7.36",
  flags: [
    "-Dorg.slf4j.simpleLogger.showDateTime=true",
    "-Dorg.slf4j.simpleLogger.dateTimeFormat=yyyy-MM-dd'T'HH:mm:ss.SSSXXX",
    "-Dorg.slf4j.simpleLogger.showShortLogName=true",
  ],
};

/** For a release that brings log4j 2, which would otherwise show only errors. */
export const LOG4J2_PROPERTIES = `rootLogger.level=INFO
rootLogger.appenderRef.out.ref=out
appender.out.type=Console
appender.out.name=out
appender.out.layout.type=PatternLayout
appender.out.layout.pattern=%d %p %c{1} - %m%n
`;

const OLDEST_JAVA = 17;

/** What keeps `java` or `javac` on this machine from working with Kafka 4, if anything, and what to do about it. */
export async function javaObstacle(tool: "java" | "javac" = "java"): Promise<string | undefined> {
  const { code, output } = await runTool([tool, "-version"]);
  const advice = `install a JDK, version ${OLDEST_JAVA} or later`;
  if (code !== 0) return `${tool} is missing; ${advice}`;
  const major = Number(/(?:version "|javac )(?:1\.)?(\d+)/.exec(output)?.[1]);
  return major < OLDEST_JAVA ? `${tool} is version ${major}; ${advice}` : undefined;
}

export async function mavenObstacle(): Promise<string | undefined> {
  return (await runTool(["mvn", "--version"])).code === 0 ? undefined : "mvn is missing or broken; install Maven";
}
