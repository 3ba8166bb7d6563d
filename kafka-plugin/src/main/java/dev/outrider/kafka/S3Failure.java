package dev.outrider.kafka;

import dev.outrider.setup.S3Trouble;
import java.io.IOException;
import software.amazon.awssdk.awscore.exception.AwsErrorDetails;
import software.amazon.awssdk.core.exception.SdkException;
import software.amazon.awssdk.services.s3.model.S3Exception;

/** An exception of the SDK in plain words. It has no cause, whose text could quote the request. */
final class S3Failure extends IOException {
  S3Failure(String subject, SdkException failure) {
    super(subject + ": " + explain(failure));
  }

  private static String explain(SdkException failure) {
    if (!(failure instanceof S3Exception s3) || s3.awsErrorDetails() == null) {
      return S3Trouble.ofFailure(failure);
    }
    AwsErrorDetails details = s3.awsErrorDetails();
    return S3Trouble.ofAnswer(
        s3.statusCode(),
        details.errorCode(),
        details.sdkHttpResponse().firstMatchingHeader("x-amz-bucket-region").orElse(null));
  }
}
