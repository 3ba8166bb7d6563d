# Build the tarballs first: mvn clean package -DskipTests
# The base needs Java 17 or later, bash and coreutils.
ARG BASE_IMAGE=eclipse-temurin:17-jre

FROM scratch AS unpacked
ADD target/dist/outrider-[0-9]*.tar.gz /sidecar/
ADD target/dist/outrider-plugin-*.tar.gz /plugin/

FROM ${BASE_IMAGE}
COPY --from=unpacked /sidecar/*/ /opt/outrider/
# For an init container to copy to the broker.
COPY --from=unpacked /plugin/*/ /opt/outrider/plugin/

# It writes nothing but its socket, so run it with a read-only root.
USER 10001:10001
EXPOSE 9480 9481
ENTRYPOINT ["/opt/outrider/bin/outrider"]
CMD ["serve"]
