// The transformed data that both rating programs share.
int width = choose(criteria + 1, 2);  // of one packed precision
array[width] int triangle = triangle_positions(criteria);
array[order * order] int unpack = symmetric_positions(order);
real repeat_reviews = dot_product(authors, received - 1);  // those beyond each author's first
if (terms != width * (groups + 1) + 1) {
  reject("terms must count one triangle for errors, one for each group, and leniency; found ", terms);
}
