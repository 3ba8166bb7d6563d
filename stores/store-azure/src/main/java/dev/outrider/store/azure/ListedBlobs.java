package dev.outrider.store.azure;

import com.azure.storage.common.Utility;
import com.azure.xml.XmlReader;
import com.azure.xml.XmlToken;
import dev.outrider.store.ObjectStore.ListedObject;
import java.time.Instant;
import java.time.format.DateTimeFormatter;
import java.time.format.DateTimeParseException;
import java.util.ArrayList;
import java.util.List;
import javax.xml.stream.XMLStreamException;
import org.jspecify.annotations.Nullable;

/**
 * One answer to List Blobs, without its folders. The library's own model does not tell a folder
 * from a blob, and takes some documents that are no listing for an empty one.
 */
final class ListedBlobs {
  private final List<ListedObject> blobs = new ArrayList<>();
  private boolean hasList;
  private boolean hierarchical;
  private @Nullable String nextMarker;

  private ListedBlobs() {}

  static ListedBlobs parse(byte[] document) {
    ListedBlobs listed = new ListedBlobs();
    try (XmlReader xml = XmlReader.fromBytes(document)) {
      xml.readObject("EnumerationResults", listed::readResults);
    } catch (XMLStreamException | RuntimeException e) {
      // Without the cause, which quotes the document.
      throw AzureFailures.notAzure();
    }
    if (!listed.hasList) {
      throw AzureFailures.notAzure();
    }
    return listed;
  }

  List<ListedObject> blobs() {
    return blobs;
  }

  /** Returns whether an entry showed that the account has a hierarchical namespace. */
  boolean hierarchical() {
    return hierarchical;
  }

  @Nullable String nextMarker() {
    return nextMarker == null || nextMarker.isEmpty() ? null : nextMarker;
  }

  private ListedBlobs readResults(XmlReader xml) throws XMLStreamException {
    while (hasChild(xml)) {
      switch (xml.getElementName().getLocalPart()) {
        case "Blobs" -> readBlobs(xml);
        case "NextMarker" -> nextMarker = xml.getStringElement();
        default -> xml.skipElement();
      }
    }
    return this;
  }

  private void readBlobs(XmlReader xml) throws XMLStreamException {
    hasList = true;
    while (hasChild(xml)) {
      if (!xml.getElementName().getLocalPart().equals("Blob")) {
        throw new XMLStreamException("not a flat listing");
      }
      readBlob(xml);
    }
  }

  private void readBlob(XmlReader xml) throws XMLStreamException {
    String name = null;
    long sizeBytes = -1;
    String type = null;
    Instant written = null;
    while (hasChild(xml)) {
      switch (xml.getElementName().getLocalPart()) {
        case "Name" -> {
          // A name that XML cannot hold is escaped as in a URL.
          boolean encoded = Boolean.parseBoolean(xml.getStringAttribute(null, "Encoded"));
          name = encoded ? Utility.urlDecode(xml.getStringElement()) : xml.getStringElement();
        }
        case "Properties" -> {
          while (hasChild(xml)) {
            switch (xml.getElementName().getLocalPart()) {
              case "Content-Length" -> sizeBytes = xml.getLongElement();
              case "Last-Modified" -> written = timeOf(xml.getStringElement());
              case "ResourceType" -> type = xml.getStringElement();
              default -> xml.skipElement();
            }
          }
        }
        default -> xml.skipElement();
      }
    }
    hierarchical |= type != null;
    if ("directory".equals(type)) {
      return;
    }
    if (name == null || sizeBytes < 0) {
      throw new XMLStreamException("a blob has no name or no size");
    }
    blobs.add(new ListedObject(name, sizeBytes, written));
  }

  /** Reads do not need the time, so a malformed one does not fail the listing. */
  private static @Nullable Instant timeOf(@Nullable String text) {
    try {
      return text == null ? null : DateTimeFormatter.RFC_1123_DATE_TIME.parse(text, Instant::from);
    } catch (DateTimeParseException e) {
      return null;
    }
  }

  private static boolean hasChild(XmlReader xml) throws XMLStreamException {
    return xml.nextElement() == XmlToken.START_ELEMENT;
  }
}
