// The bundler includes these as text.
declare module "*.groovy" {
  const source: string;
  export default source;
}

declare module "*.lua" {
  const source: string;
  export default source;
}
