# The Collector and the command, and nothing else. "make image" builds them first, and puts them in bin/image.
FROM scratch
COPY ca-certificates.crt /etc/ssl/certs/
COPY --chown=65532:65532 empty /tmp
COPY --chown=65532:65532 empty /var/lib/hindspan
COPY collector /etc/hindspan/
COPY hindspan hindspan-collector /usr/local/bin/
ENV PATH=/usr/local/bin
USER 65532:65532
# Without the feature gate, file_log may reorder lines.
ENTRYPOINT ["hindspan-collector", "--feature-gates=stanza.synchronousLogEmitter"]
CMD ["--config=/etc/hindspan/node.yaml"]
