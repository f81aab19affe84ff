export default function Loading() {
  return <p>Loading, one moment</p>;
}
